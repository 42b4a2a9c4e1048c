"""Running rules on places."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
from scipy import sparse

from engine.core.arrays import Floats, Ints, Sparse
from engine.labels.rules.meanings import Meanings
from engine.labels.rules.phrases import phrase_strength
from engine.labels.rules.places import POSITIONS, Places
from engine.labels.rules.rule import EMPHASES, LEAST_STRENGTH, TIERS, Item, Items, Rule, Slot
from engine.labels.top_words import capped

# What the words before a place count for under “soon after”, the nearest first.
SOON = 0.75 ** np.arange(8)
# “near” looks so many words to each side.
NEAR = 16

# Gives the pieces that an item stands for, and how far.
Lookup = Callable[[Item], tuple[Ints, Floats]]


class Sites(dict[Slot, Sparse]):
    """For each slot, some places × pieces: how far each piece stands in that slot. Slots are made when first wanted."""

    def __init__(self, places: Places, rows: Ints) -> None:
        self.places, self.rows = places, rows

    def __missing__(self, slot: Slot) -> Sparse:
        # Stored only when it is whole, since threads share the sites.
        return self.setdefault(slot, self._made(slot))

    def _made(self, slot: Slot) -> Sparse:
        places, rows = self.places, self.rows
        if slot == "position":
            return sparse.csr_array(places.positions[rows, None] >> np.arange(len(POSITIONS)) & 1, dtype=np.float32)
        if slot == "after" or (not slot and not places.are_texts):
            pieces = (places.previous if slot else places.own)[rows]
            counts, pieces, weights = pieces >= 0, pieces[pieces >= 0], np.ones(1)
        else:
            first, end = places.firsts[rows], places.ends[rows]
            reaches = {"soon after": (first - len(SOON), first), "before": (end, end + 1), "": (first, end)}
            start, stop = reaches.get(slot, (first - NEAR, end + NEAR))
            start = np.maximum(start, places.text_starts[places.texts[rows]])
            counts = (np.minimum(stop, places.text_starts[places.texts[rows] + 1]) - start).clip(min=0)
            words = np.repeat(start - counts.cumsum() + counts, counts) + np.arange(counts.sum())
            pieces = places.words[words]
            weights = SOON[np.repeat(first - 1, counts) - words] if slot == "soon after" else np.ones(1)
        starts = np.r_[0, counts.cumsum()].astype(np.int32)
        parts = np.broadcast_to(weights, pieces.shape).astype(np.float32), pieces, starts
        return capped(sparse.csr_array(parts, shape=(len(rows), len(places.pieces))))


def lookup_in(items: Iterable[Item], matrix: Sparse) -> Lookup:
    """From items × pieces."""
    numbers = {item: number for number, item in enumerate(items)}

    def look_up(item: Item) -> tuple[Ints, Floats]:
        if item.kind == "position":
            return np.array([POSITIONS.index(item.text)]), np.ones(1, np.float32)
        entries = slice(*matrix.indptr[numbers[item] : numbers[item] + 2])
        return matrix.indices[entries], matrix.data[entries]

    return look_up


def strengths(rule: Rule, sites: Sites, look_up: Lookup, parts: Callable[[Item], list[Item]] = lambda _: []) -> Floats:
    """At each of the sites' places: 0 where the rule says that the base does not fire, and 1 for one full match.

    `parts` gives the words of an item that is a phrase.
    """

    def counts(slot: Slot, items: Iterable[Item]) -> Floats:
        weights = np.zeros(sites[slot].shape[1], np.float32)
        for pieces, values in map(look_up, items):
            weights[pieces] += values
        return np.asarray(sites[slot] @ weights)

    def found(lists: Iterable[tuple[Slot, Items]]) -> Floats:
        total = np.zeros(len(sites.rows), np.float32)
        for slot, items in lists:
            total += counts(slot, (item for item in items if not parts(item)))
            for words in filter(None, map(parts, items)):
                total += phrase_strength(np.mean([counts(slot, [word]).clip(max=1) for word in words], axis=0))
        return total

    plain, conditional = np.zeros((2, len(sites.rows)), np.float32)
    for clause in (each for each in rule.clauses if each.opening in TIERS):
        targets = TIERS[clause.opening] * (found(clause.lists[:1]) if clause.targets else 1)
        if clause.condition:
            conditional += targets * found(clause.condition)
        else:
            plain += targets
    for clause in (each for each in rule.clauses if each.opening in EMPHASES):
        plain *= (EMPHASES[clause.opening] + found(clause.condition)) / (EMPHASES[clause.opening] + 1)
    plain += conditional
    return np.asarray(plain * (plain >= LEAST_STRENGTH))


def run_rules(rules: Sequence[Rule], sites: Sites, meanings: Meanings) -> Iterator[Floats]:
    """The strengths of each rule in turn."""
    lookups: dict[bool, Lookup] = {}
    for is_loose in {rule.is_loose for rule in rules}:
        named = (item for rule in rules if rule.is_loose == is_loose for item in rule.items)
        items = list(dict.fromkeys(part for item in named for part in meanings.parts(item) or [item]))
        lookups[is_loose] = lookup_in(items, meanings.matrix(items, is_loose))
    return (strengths(rule, sites, lookups[rule.is_loose], meanings.parts) for rule in rules)
