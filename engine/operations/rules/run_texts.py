"""A run's own texts, as rules are fitted and scored on them."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from engine.coding.examples import Examples
from engine.core.arrays import Bools, Floats, Ints, Sparse
from engine.core.blockwise import stack
from engine.core.errors import InputError
from engine.core.threads import blocks
from engine.labels.random_bases import above
from engine.labels.rules.matcher import Sites
from engine.labels.rules.meanings import Meanings, Sources
from engine.labels.rules.places import LINE_BREAK, Places
from engine.models.context import Context
from engine.rows.occurrences import OccurrenceRows
from engine.rows.pooling import BLOCK_ROWS
from engine.store.run import Run

# Bounds on time and memory: a larger run gives a sample of its texts, and examples are taken so many rows at a time.
MOST_ROWS, EXAMPLE_ROWS = 1_000_000, 500_000
# A base with fewer firings than this in that sample is rare, and gets all its firings in a sample so many times larger.
FEW_FIRINGS, WIDER = 100, 12
# One text in so many is held out, and one in so many of examples, or of a few texts that are a row each.
FOLDS, EXAMPLE_FOLDS, FEW_TEXTS = 10, 5, 2_500


def rows_with_sentences(run: Run) -> OccurrenceRows:
    if not isinstance(run.rows, OccurrenceRows):
        message = f"“{run.item.name}” has a row for each word, and rules need words in their sentences."
        raise InputError("No rules", f"{message} Build a run on rows from “vectors extract”.")
    return run.rows


class RunTexts:
    """Some of a run's texts, by their ascending numbers. Places are numbered within them."""

    def __init__(self, run: Run, texts: Ints, sources: Sources) -> None:
        self.run, rows = run, rows_with_sentences(run)
        numbers, spans = rows.contexts.places[0], rows.contexts.places[1:].T
        bounds = list(zip(numbers.searchsorted(texts).tolist(), numbers.searchsorted(texts + 1).tolist(), strict=True))
        contexts = (
            Context(rows.contexts.sentence(text), spans[start:end].tolist())
            for text, (start, end) in zip(texts.tolist(), bounds, strict=True)
        )
        self.places = Places.of(contexts, rows.unit == "sentence")
        self.meanings, self.is_loose = Meanings(self.places.pieces, sources), sources.space is not None
        # For each place: the run's row, and the base that it is an example of.
        self.rows: Ints = np.concatenate([np.arange(0), *(np.arange(*each) for each in bounds)])
        self.owners = None if run.example_bases is None else run.example_bases[numbers[self.rows]]
        # A line break belongs to no word, but some bases fire on nothing else.
        breaks = np.array([piece == LINE_BREAK for piece in self.places.pieces], bool)[self.places.own]
        self.usable: Ints = np.flatnonzero(np.isin(self.rows, rows.usable, kind="table") | breaks)
        self.is_held_out = held_out(run)[self.rows]

    def text_at(self, place: int) -> str:
        return rows_with_sentences(self.run).contexts[self.rows[place]].spelling

    def sites(self, places: Ints, bases: Ints | None = None) -> tuple[Sites, Sparse]:
        """These places, and bases × places with the run's activations there, of all bases or of some."""
        order = np.argsort(places)  # The codes may not fit in memory, so they are read in order.
        codes = stack(self._codes(places[order], bases), self.run.row_codes.shape[1])
        codes = codes[np.argsort(order)]
        return Sites(self.places, places), codes.T.tocsr()

    def has_firing(self, bases: Ints) -> Bools:
        """For each place, whether any of these bases fires there."""
        return np.concatenate([np.diff(each.indptr) > 0 for each in self._codes(np.arange(len(self.rows)), bases)])

    def _codes(self, places: Ints, bases: Ints | None) -> Iterator[Sparse]:
        codes = self.run.row_codes
        floors = np.full(codes.shape[1], 0 if bases is None else np.inf, np.float32)
        floors[bases] = 0
        return (above(codes[self.rows[places[block]]], floors) for block in blocks(len(places), BLOCK_ROWS))


def held_out(run: Run) -> Bools:
    """For each row, whether rules are scored on it. Of examples, each base has a fair share."""
    rows = rows_with_sentences(run)
    if (bases := run.example_bases) is None:
        is_small = rows.unit == "sentence" and len(rows.contexts) < FEW_TEXTS
        return np.asarray(rows.folds(EXAMPLE_FOLDS if is_small else FOLDS) == 0)
    ranks = np.arange(len(bases)) - bases.searchsorted(bases)
    return np.asarray(ranks[rows.contexts.places[0]] % EXAMPLE_FOLDS == 1)


def sampled_texts(run: Run, for_rare: bool = False) -> Ints:
    numbers = rows_with_sentences(run).contexts.places[0]
    count, most = int(numbers[-1]) + 1, MOST_ROWS * (WIDER if for_rare else 1)
    return np.sort(np.random.default_rng(0).permutation(count)[: max(1, count * most // len(numbers))])


def rare_bases(run: Run) -> list[Ints]:
    """In parts, each of which fires in no more rows than the sample has."""
    rows = rows_with_sentences(run)
    if (share := MOST_ROWS / len(rows.contexts)) >= 1 or run.example_bases is not None or rows.unit == "sentence":
        return []
    expected = Examples.load(run.item.folder).band_counts.sum(axis=1) * share
    rare = np.flatnonzero((expected > 0) & (expected < FEW_FIRINGS))
    parts = np.cumsum(expected[rare]) * min(WIDER, 1 / share) // MOST_ROWS
    return [rare[parts == part] for part in np.unique(parts)]


def groups(run: Run) -> Iterator[tuple[Ints, Ints]]:
    """Bases, with the texts that they are fitted on. Examples go with those of other bases, as text to differ from."""
    if (bases := run.example_bases) is None:
        yield run.given_bases, sampled_texts(run)
        return
    numbers = rows_with_sentences(run).contexts.places[0]
    cuts = np.linspace(0, len(numbers), -(-len(numbers) // EXAMPLE_ROWS), endpoint=False).astype(int)
    for start, end in pairwise([*np.unique(bases.searchsorted(bases[numbers[cuts]])).tolist(), len(bases)]):
        yield np.unique(bases[start:end]), np.arange(start, end)


def firings(codes: Sparse, base: int) -> tuple[Ints, Floats]:
    """Where a base fires and how strongly, from bases × places."""
    entries = slice(*codes.indptr[base : base + 2])
    return codes.indices[entries], codes.data[entries]


def column(codes: Sparse, base: int) -> Floats:
    """The same for every place."""
    values, (places, activations) = np.zeros(codes.shape[1], np.float32), firings(codes, base)
    values[places] = activations
    return values
