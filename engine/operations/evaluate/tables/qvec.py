"""QVEC and QVEC-CCA (Tsvetkov et al., 2015 and 2016), as their authors' programs compute them."""

import json
import math
import re

import numpy as np

from engine.core.arrays import Floats, unit_rows
from engine.core.errors import InputError
from engine.core.progress import Progress
from engine.core.tables import Column, Row
from engine.files.delimited import read_lines
from engine.files.source import open_source
from engine.knowledge.terms import term_of, term_rows
from engine.operations.evaluate.annotations import CODES, check_coverage, yardstick_rows
from engine.operations.evaluate.comparison import RUN, Comparison, Content
from engine.store.run import Run

MAX_ORACLE_CELLS = 50_000_000

Oracle = dict[str, dict[str, float]]

_ENTRY = re.compile(r"\s*(\S[^{]*?)[\s,;|](\{.*\})[\s,;|]*")


def read_oracle(path: str) -> Oracle:
    """Each line is a word and a JSON object of its features. Lines above the first such are a title."""
    oracle: Oracle = {}
    with open_source(path, Progress()) as source:
        for number, line in read_lines(source.stream):
            if "{" not in line and (not oracle or not line.strip(" \t,;") or line.startswith("#")):
                continue
            entry = _ENTRY.fullmatch(line)
            try:
                features = {name: float(value) for name, value in json.loads(entry[2] if entry else "").items()}
                if not all(map(math.isfinite, features.values())):
                    raise ValueError
            except (ValueError, TypeError, RecursionError):
                raise _not_an_oracle(f"Line {number} of {path} is not") from None
            assert entry is not None
            oracle.setdefault(entry[1].strip(), {}).update(features)
    if not oracle:
        raise _not_an_oracle(f"No line of {path} is")
    return oracle


def _not_an_oracle(subject: str) -> InputError:
    return InputError("Not a QVEC oracle", f'{subject} a word, a tab and its features, as in: dog  {{"animal": 1.0}}')


def _standardised(matrix: Floats) -> Floats:
    centred = matrix - matrix.mean(axis=0, dtype=np.float64)
    lengths = np.linalg.norm(centred, axis=0)
    return np.asarray(centred / np.where(lengths > 0, lengths, 1))


def alignment(vectors: Floats, features: Floats) -> float:
    """QVEC: the sum over dimensions of the best Pearson correlation with a feature."""
    return float((_standardised(vectors).T @ _standardised(features)).max(axis=1).sum())


def canonical_correlation(vectors: Floats, features: Floats) -> float:
    """QVEC-CCA: the mean canonical correlation, after scaling each word's rows to length 1."""

    def basis(matrix: Floats) -> Floats:
        left, values, _ = np.linalg.svd(_standardised(unit_rows(matrix)), full_matrices=False)
        return np.asarray(left[:, values > 1e-5 * values[0]])

    correlations = np.linalg.svd(basis(vectors).T @ basis(features), compute_uv=False)
    return float(correlations.mean()) if len(correlations) else 0.0


def _score(oracle: Oracle, run: Run) -> dict[str, Row]:
    language = run.item.settings["language"]
    row_of = term_rows(run.words, language)
    known = {row_of[term]: features for word, features in oracle.items() if (term := term_of(word, language)) in row_of}
    check_coverage(run, len(known), "the oracle")
    rows = np.array(sorted(known))
    names = sorted({name for features in known.values() for name in features})
    if not names or len(rows) * len(names) > MAX_ORACLE_CELLS:
        message = f"It has {len(rows):,} words by {len(names):,} features; from 1 to {MAX_ORACLE_CELLS:,} cells fit."
        raise InputError("Cannot use this oracle", message)
    features = np.array([[known[row].get(name, 0) for name in names] for row in rows.tolist()])
    spaces = {"sparse": run.codes[rows].toarray()} | ({"dense": run.dense(rows)} if run.vectors else {})
    return {
        kind: {
            "qvec": (total := alignment(vectors, features)),
            "qvec_mean": total / vectors.shape[1],
            "qvec_cca": canonical_correlation(vectors, features),
            "words": len(rows),
        }
        for kind, vectors in spaces.items()
    }


def qvec(comparison: Comparison) -> Content:
    columns = [
        RUN,
        CODES,
        Column("qvec", "QVEC", "float", "Sum over dimensions of the best correlation with a supersense.", ".2f"),
        Column("qvec_mean", "A dimension", "float", "QVEC divided by the number of dimensions."),
        Column("qvec_cca", "QVEC-CCA", "float", "Mean canonical correlation of the vectors with the supersenses."),
        Column("words", "Words", "int", "Words in both the oracle and the run."),
    ]
    rows = yardstick_rows(comparison, "QVEC", read_oracle(comparison.settings.qvec or ""), _score)
    return columns, rows, ["QVEC and QVEC-CCA both rise with the number of dimensions. Compare like with like."]
