"""The items that a base's rule could use, and a weighted sample of rows to choose among them on."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from engine.core.arrays import Floats, Ints, Sparse
from engine.core.memory import give_back_memory
from engine.labels.rules.kernels import NEGLIGIBLE, add_rows, item_values, parts_of, pursue, raise_chances
from engine.labels.rules.matcher import Sites, lookup_in
from engine.labels.rules.meanings import Meanings
from engine.labels.rules.offered import item_length, offered_items, words_needed
from engine.labels.rules.places import POSITIONS
from engine.labels.rules.rule import Item, Slot
from engine.labels.rules.search import LEAST_STEP

# About so many of an item's silent rows are drawn. More buy no correlation.
DRAWN = 64
# What stands round more of the rows than this is no condition, but a way to add a constant.
MOST_AROUND = 0.25


@dataclass(frozen=True)
class Sample:
    """Rows that stand for all rows, each for `weights` of them. The first have `activations`, and the rest none."""

    rows: Ints
    weights: Floats
    activations: Floats


class _Stock:
    """Some items, and the pieces that they stand for."""

    def __init__(self, items: Sequence[Item], matrix: Sparse) -> None:
        self.items = items
        self.meanings, self.by_piece = parts_of(matrix), parts_of(matrix.T.tocsr())
        self.lengths: Ints = np.array(list(map(item_length, items)), int)
        self.needs: Ints = np.array(list(map(words_needed, items)), np.int32)


class _Shelf:
    """A stock of items in one slot."""

    def __init__(self, stock: _Stock, sites: Sparse, slot: Slot, drawn: int) -> None:
        self.stock, self.items, self.lengths = stock, stock.items, stock.lengths
        self.sites, sites = parts_of(sites), sites if drawn == sites.shape[0] else sites[:drawn]
        self.rows_of = parts_of(sites.T.tocsr())
        # Sums of squares over the drawn rows.
        self.piece_norms: Floats = sites.power(2).sum(axis=0).astype(np.float32)
        self.norms: Floats = np.zeros(len(stock.items), np.float32)
        add_rows(stock.by_piece, np.arange(len(self.piece_norms)), self.piece_norms, True, self.norms)
        # A concept is offered only to a base whose top words bear it out, and a pattern only as a target.
        is_closed = np.array([item.kind == "concept" or bool(slot and item.is_pattern) for item in stock.items], bool)
        is_closed |= (self.norms > MOST_AROUND * sites.shape[0]) & (slot == "soon after")
        self.costs: Floats = np.where(is_closed, np.inf, stock.lengths + LEAST_STEP).astype(np.float32)


class Candidates:
    """For fitting on the rows of `sites`, and then trying on those of `test`.

    The first so many of `sites` are `drawn` at random, and any others serve only as firings.
    """

    def __init__(
        self, sites: Sites, test: Sites, meanings: Meanings, slots: Sequence[Slot], concepts: Iterable[str], drawn: int
    ) -> None:
        is_asked = np.any([each[slot].sum(axis=0) for each in (sites, test) for slot in slots], axis=0)
        meanings = meanings.for_fitting(sites[""].sum(axis=0) + sites["after"].sum(axis=0), is_asked)
        items = offered_items(meanings, concepts)
        give_back_memory()
        matrix, self.drawn, self._lemma = meanings.matrix(items, is_loose=True), drawn, meanings.lemma
        del meanings  # It holds the words' directions.
        give_back_memory()
        self.look_up = lookup_in(items, matrix)
        self._concepts = {item.text: number for number, item in enumerate(items) if item.kind == "concept"}
        stock = _Stock(items, matrix)
        self.shelves = {slot: _Shelf(stock, sites[slot], slot, drawn) for slot in slots}
        positions = _Stock([Item("position", each) for each in POSITIONS], sparse.eye_array(len(POSITIONS)).tocsr())
        self.shelves["position"] = _Shelf(positions, sites["position"], "position", drawn)

    def concepts_beside(self, concepts: Sequence[str], targets: Ints) -> Ints:
        """Those that say more than one of these targets does. “Ship” needs no “ship words” after it."""
        said = {self._lemma(self.shelves[""].items[target].text.lower()) for target in targets}
        return np.array(
            [self._concepts[each] for each in concepts if each in self._concepts and self._lemma(each) not in said], int
        )

    def shortlist(
        self, slot: Slot, count: int, rows: Ints, products: Floats, squares: Floats, prior: float, others: float = 0
    ) -> Ints:
        """The items that explain most, given for some rows what is to be explained there and how much each counts.

        Besides, every drawn row, listed or not, counts for `others`, and each item is given `prior` silent rows.
        """
        shelf, stock = self.shelves[slot], self.shelves[slot].stock
        by_piece, piece_norms = np.zeros((2, len(shelf.piece_norms)), np.float32)
        norms = others * shelf.norms + prior
        add_rows(shelf.sites, rows, products, False, by_piece)
        add_rows(shelf.sites, rows, squares, True, piece_norms)
        touched = np.flatnonzero(np.abs(piece_norms) > NEGLIGIBLE**2)
        add_rows(stock.by_piece, touched, piece_norms[touched], True, norms)
        pieces = by_piece, piece_norms + others * shelf.piece_norms
        return pursue(stock.meanings, stock.by_piece, pieces, norms, shelf.costs, stock.needs, count)

    def sample(self, shortlists: Mapping[Slot, Ints], rows: Ints, activations: Floats, others: float) -> Sample:
        """These rows, and some of the others, which are the likelier drawn the more they weigh in an item's norm."""
        chances = np.zeros(self.drawn, np.float32)
        for slot, items in shortlists.items():
            shelf = self.shelves[slot]
            by_piece = np.zeros(len(shelf.piece_norms), np.float32)
            add_rows(shelf.stock.meanings, items, DRAWN / shelf.norms[items].clip(min=1), True, by_piece)
            raise_chances(shelf.rows_of, by_piece, chances)
        chances[rows[rows < self.drawn]] = 0
        drawn = np.flatnonzero(chances > 0)
        weights = np.concatenate([np.ones(len(rows), np.float32), others / chances[drawn]])
        return Sample(np.concatenate([rows, drawn]), weights, activations)

    def values(self, slot: Slot, items: Ints, rows: Ints) -> Floats:
        shelf = self.shelves[slot]
        return item_values(shelf.sites, rows, shelf.stock.meanings, items, len(shelf.piece_norms))
