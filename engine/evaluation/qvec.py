"""QVEC and QVEC-CCA (Tsvetkov et al., 2015 and 2016), as their authors' programs compute them."""

import json
import math
import re

import numpy as np
from scipy import sparse

from engine.core.arrays import Floats, Sparse, unit_rows
from engine.core.errors import InputError
from engine.core.progress import Progress
from engine.core.threads import blocks
from engine.files.lines import read_lines
from engine.files.separated import Dialect
from engine.files.source import open_source

MAX_ORACLE_CELLS = 50_000_000
# Dimensions that are dense at once.
_STRIP = 1_024

Oracle = dict[str, dict[str, float]]

_ENTRY = re.compile(r"\s*(\S[^{]*?)[\s,;|](\{.*\})[\s,;|]*")
# As a spreadsheet or pandas saves the features.
_QUOTED_ENTRY = re.compile(r'([\t,;])"\{""')


def read_oracle(path: str) -> Oracle:
    """Each line is a word and a JSON object of its features. Lines above the first such are a title."""
    oracle: Oracle = {}
    with open_source(path, Progress()) as source:
        for number, line in read_lines(source.stream):
            if "{" not in line and (not oracle or not line.strip(" \t,;") or line.startswith("#")):
                continue
            if saved := _QUOTED_ENTRY.search(line):
                line = "\t".join(Dialect(saved[1]).unquote([line]) or [line])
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


def _dense(matrix: Floats | Sparse) -> Floats:
    return np.asarray(matrix.toarray() if isinstance(matrix, sparse.csr_array) else matrix)


def alignment(vectors: Floats | Sparse, features: Floats) -> float:
    """QVEC: the sum over dimensions of the best Pearson correlation with a feature."""
    features = _standardised(features)
    strips = (_standardised(_dense(vectors[:, strip])) for strip in blocks(vectors.shape[1], _STRIP))
    return sum(float((strip.T @ features).max(axis=1).sum()) for strip in strips)


def canonical_correlation(vectors: Floats | Sparse, features: Floats) -> float | None:
    """QVEC-CCA: the mean canonical correlation, after scaling each word's rows to length 1.

    There is none with as many dimensions as words, since they can then fit any features exactly.
    """
    if vectors.shape[1] >= vectors.shape[0]:
        return None

    def basis(matrix: Floats) -> Floats:
        left, values, _ = np.linalg.svd(_standardised(unit_rows(matrix)), full_matrices=False)
        return np.asarray(left[:, values > 1e-5 * values[0]])

    correlations = np.linalg.svd(basis(_dense(vectors)).T @ basis(features), compute_uv=False)
    return float(correlations.mean()) if len(correlations) else 0.0


def feature_matrix(words: list[dict[str, float]]) -> Floats:
    """Words × the features that any of them has."""
    names = sorted({name for features in words for name in features})
    if not names or len(words) * len(names) > MAX_ORACLE_CELLS:
        message = f"It has {len(words):,} words by {len(names):,} features; from 1 to {MAX_ORACLE_CELLS:,} cells fit."
        raise InputError("Cannot use this oracle", message)
    return np.array([[features.get(name, 0) for name in names] for features in words])
