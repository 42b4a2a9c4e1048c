"""The items that a base's rule could use, and a weighted sample of rows to choose among them on."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from engine.core.arrays import Floats, Ints, Sparse
from engine.core.errors import InputError
from engine.labels.rules.kernels import NEGLIGIBLE, Matrix, add_rows, item_values, parts_of, pursue, raise_chances
from engine.labels.rules.matcher import Sites, lookup_in
from engine.labels.rules.meanings import Meanings
from engine.labels.rules.parsing import parse_rule
from engine.labels.rules.places import POSITIONS
from engine.labels.rules.rule import Clause, Item, Rule, Slot

# Each item counts as if it stood in so many more places, where the base is silent. Rare ones would win by luck.
PRIOR, CONDITION_PRIOR = 2.0, 2.0
# A pattern such as “un*” needs so many words.
PATTERN_WORDS, PATTERN_COST = 16, 12
PATTERN_NEEDS, CLASS_NEEDS = 6, 3
LONGEST_WORD = 24
# About so many of an item's silent rows are drawn.
DRAWN = 96


@dataclass(frozen=True)
class _Shelf:
    """The items of one slot."""

    items: Sequence[Item]
    # Rows × pieces, and items × pieces, each also the other way round.
    sites: Matrix
    rows_of: Matrix
    meanings: Matrix
    by_piece: Matrix
    # Sums of squares over all rows, for each piece and for each item.
    piece_norms: Floats
    norms: Floats
    lengths: Ints
    # What an item must gain in proportion to, or infinity if it is never picked.
    costs: Floats
    needs: Ints
    prior: float


@dataclass(frozen=True)
class Sample:
    """Rows that stand for all rows, each for `weights` of them."""

    rows: Ints
    weights: Floats
    activations: Floats


class Candidates:
    """For the rows of `sites`, which are in a random order. A word must stand in `least_texts` texts."""

    def __init__(
        self, sites: Sites, meanings: Meanings, slots: Iterable[Slot], concepts: Iterable[str], least_texts: int
    ) -> None:
        items = [*_readable(meanings, sites, least_texts), *(Item("concept", each) for each in dict.fromkeys(concepts))]
        matrix, self.row_count = meanings.matrix(items, is_loose=True), len(sites.rows)
        self.look_up = lookup_in(items, matrix)
        self.concepts = {item.text: number for number, item in enumerate(items) if item.kind == "concept"}
        positions = [Item("position", each) for each in POSITIONS]
        stock = _stock(items, matrix)
        self.shelves: dict[Slot, _Shelf] = {slot: _shelf(sites[slot], slot, *stock) for slot in slots}
        if not sites.places.are_texts:
            self.shelves["position"] = _shelf(
                sites["position"], "position", *_stock(positions, sparse.eye_array(len(positions), format="csr"))
            )

    def shortlist(
        self, slot: Slot, count: int, rows: Ints, products: Floats, squares: Floats, others: float = 0
    ) -> Ints:
        """The items that explain most, given for some rows what is to be explained there and how much each counts.

        Every row, listed or not, counts for `others` besides.
        """
        shelf = self.shelves[slot]
        by_piece, norms = np.zeros((2, len(shelf.piece_norms)), np.float32)
        item_norms = others * shelf.norms + np.float32(shelf.prior)
        add_rows(shelf.sites, rows, products, False, by_piece)
        if squares.any():
            add_rows(shelf.sites, rows, squares, True, norms)
            add_rows(shelf.by_piece, touched := np.flatnonzero(norms > NEGLIGIBLE**2), norms[touched], True, item_norms)
        return pursue(
            shelf.meanings, shelf.by_piece, (by_piece, norms + others * shelf.piece_norms), item_norms, shelf.costs, shelf.needs, count
        )

    def sample(self, shortlists: Mapping[Slot, Ints], rows: Ints, activations: Floats, others: float) -> Sample:
        """These rows, and of the others those where the items are found, the more so the likelier."""
        chances = np.zeros(self.row_count, np.float32)
        for slot, items in shortlists.items():
            shelf = self.shelves[slot]
            by_piece = np.zeros(len(shelf.piece_norms), np.float32)
            add_rows(shelf.meanings, items, DRAWN / shelf.norms[items].clip(min=1), True, by_piece)
            raise_chances(shelf.rows_of, by_piece, chances)
        chances[rows] = 0
        drawn = np.flatnonzero(chances > 0)
        weights = np.concatenate([np.ones(len(rows), np.float32), others / chances[drawn]])
        return Sample(
            np.concatenate([rows, drawn]), weights, np.concatenate([activations, np.zeros_like(chances[drawn])])
        )

    def values(self, slot: Slot, items: Ints, rows: Ints) -> Floats:
        shelf = self.shelves[slot]
        return item_values(shelf.sites, rows, shelf.meanings, items, len(shelf.piece_norms))


def _readable(meanings: Meanings, sites: Sites, least_texts: int) -> list[Item]:
    places, offered = sites.places, meanings.offered()
    stands = sparse.csr_array((np.ones(len(sites.rows), bool), (places.texts[sites.rows], np.arange(len(sites.rows)))))
    texts = np.bincount(
        (stands @ sum(sites[slot] for slot in ("", "soon after"))).indices, minlength=len(places.pieces)
    )
    literal = meanings.literal(offered)
    counts = zip(offered, (literal @ texts).tolist(), (literal @ (texts > 0)).tolist(), strict=True)
    return [item for item, count, words in counts if count >= least_texts and _is_readable(item, words)]


def _is_readable(item: Item, words: int) -> bool:
    text = item.text
    if item.kind == "class" or text.removeprefix("-").isalnum():
        return len(text) <= LONGEST_WORD
    if text.strip("*").isalnum():
        return words >= PATTERN_WORDS and len(text) > 2
    if len(text) > LONGEST_WORD or not text.isprintable() or "\ufffd" in text:
        return False
    rule = Rule((Clause("", (item, Item("word", "a"), item, item), (("after", (item,)),)),))
    try:
        return parse_rule(str(rule)) == rule
    except InputError:
        return False


def _stock(items: Sequence[Item], matrix: Sparse) -> tuple[Sequence[Item], Sparse, Matrix, Matrix, Ints]:
    lengths = np.array(
        [len(str(item)) + 2 * (not item.shares_quotes) + PATTERN_COST * ("*" in item.text) for item in items], int
    )
    return items, matrix.power(2), parts_of(matrix), parts_of(matrix.T.tocsr()), lengths


def _shelf(
    sites: Sparse, slot: Slot, items: Sequence[Item], squares: Sparse, meanings: Matrix, by_piece: Matrix, lengths: Ints
) -> _Shelf:
    piece_norms = sites.power(2).sum(axis=0).astype(np.float32)
    norms = (squares @ piece_norms).astype(np.float32)
    # A concept is offered only to a base whose words bear it out. Round a place, patterns and common classes say little.
    is_closed = [
        item.kind == "concept" or (bool(slot) and item.kind == "word" and len(item.text) > 1 and "*" in item.text)
        for item in items
    ]
    costs = np.where(is_closed, np.inf, lengths + 8).astype(np.float32)
    if slot in ("soon after", "near"):
        costs[norms > 0.25 * sites.shape[0]] = np.inf
    needs = np.array([PATTERN_NEEDS if "*" in item.text[1:] + item.text[:-1] else CLASS_NEEDS if item.kind == "class" else 1 for item in items], np.int32)
    prior = CONDITION_PRIOR if slot else PRIOR
    return _Shelf(
        items, parts_of(sites), parts_of(sites.T.tocsr()), meanings, by_piece, piece_norms, norms, lengths, costs, needs, prior
    )
