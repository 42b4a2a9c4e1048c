"""Lining up the words of two runs. Nothing here loads numba, so one base can be looked up quickly."""

import numpy as np

from engine.core.arrays import Ints
from engine.knowledge.vocabulary import Vocabulary
from engine.vectors.occurrences import Occurrences


def rows_in(other: Vocabulary, vocabulary: Vocabulary) -> Ints:
    """For each word of `vocabulary`, the row that its term has in the other's vectors, or -1."""
    if vocabulary.terms == other.terms:
        return other.rows
    rows = dict(zip(other.terms, other.rows.tolist(), strict=True))
    return np.array([rows.get(term, -1) for term in vocabulary.terms], np.int64)


def same_occurrences(ours: Occurrences, rows: Ints, theirs: Occurrences) -> Ints:
    """For each of our rows, their row for the same span of the same sentence, or -1."""
    if ours.folder == theirs.folder:
        return rows
    numbers: dict[str, int] = {}

    def keys(occurrences: Occurrences, places: Ints) -> Ints:
        sentences, inverse = np.unique(places[0], return_inverse=True)
        texts = [numbers.setdefault(occurrences.sentence(each), len(numbers)) for each in sentences.tolist()]
        return np.asarray(np.array(texts, np.int64)[inverse] << 32 | places[1])

    wanted, held = keys(ours, ours.places[:, rows]), keys(theirs, theirs.places)
    order = np.argsort(held, kind="stable")
    found = order[held.searchsorted(wanted, sorter=order).clip(max=len(order) - 1)]
    return np.where((held[found] == wanted) & (theirs.places[2, found] == ours.places[2, rows]), found, -1)
