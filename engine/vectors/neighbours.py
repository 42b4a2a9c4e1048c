"""Nearest rows by cosine."""

import numpy as np

from engine.core.arrays import Floats, Ints, Sparse


def cosines_with(rows: Floats | Sparse, query: Floats, lengths: Floats) -> Floats:
    """The cosine of each row with the query, or NaN where either is all zeros."""
    # The query takes the rows' type, or NumPy would copy them all to double precision.
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.asarray(rows @ (query / np.linalg.norm(query)).astype(rows.dtype) / lengths).clip(-1, 1)


def highest(values: Floats, count: int, above: float = 0) -> list[int]:
    """The places of the `count` largest values over `above`: largest first, and the earlier first among equals."""
    places: Ints = np.flatnonzero(values > above)
    if 0 < count < len(places):
        places = places[values[places] >= np.partition(values[places], -count)[-count]]
    return list(places[np.argsort(-values[places], kind="stable")[:count]].tolist())


def nearest(matrix: Floats, query: Floats, count: int, norms: Floats) -> tuple[Ints, Floats]:
    """The `count` rows nearest to `query`, and their cosines. A zero row is nobody's neighbour, and has none."""
    cosines = cosines_with(matrix, query, norms)
    rows = np.array(highest(cosines, count, above=-np.inf), np.int64)
    return rows, cosines[rows]
