"""Runs against a QVEC oracle."""

import numpy as np

from engine.core.arrays import Floats, Sparse
from engine.core.tables import Column, Row
from engine.evaluation.qvec import Oracle, alignment, canonical_correlation, feature_matrix, read_oracle
from engine.operations.evaluate.annotations import CODES, annotation_rows, check_coverage
from engine.operations.evaluate.comparison import RUN, Comparison, Content
from engine.store.run import Run


def _score(oracle: Oracle, run: Run) -> dict[str, Row]:
    known = {row: features for word, features in oracle.items() if (row := run.rows.finder.row(word)) >= 0}
    check_coverage(run, len(known), "the oracle")
    rows = np.array(sorted(known))
    features = feature_matrix([known[row] for row in rows.tolist()])
    spaces: dict[str, Floats | Sparse] = {"sparse": run.codes[rows], **run.dense_baseline(rows)}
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
        Column(
            "qvec",
            "QVEC",
            "float",
            "Sum over dimensions of the best correlation with a supersense.",
            ".2f",
            is_score=True,
        ),
        Column("qvec_mean", "A dimension", "float", "QVEC divided by the number of dimensions.", is_score=True),
        Column(
            "qvec_cca",
            "QVEC-CCA",
            "float",
            "Mean canonical correlation of the vectors with the supersenses.",
            is_score=True,
        ),
        Column("words", "Words", "int", "Words in both the oracle and the run."),
    ]
    rows = annotation_rows(comparison, "QVEC", read_oracle(comparison.settings.qvec or ""), _score)
    notes = ["QVEC and QVEC-CCA both rise with the number of dimensions. Compare like with like."]
    if any(row["qvec_cca"] is None for row in rows):
        notes.append("QVEC-CCA is left empty where there are as many dimensions as words, since any would score 1.")
    return columns, rows, notes
