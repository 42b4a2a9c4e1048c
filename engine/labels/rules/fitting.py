"""Fitting one base's rule: the text whose strengths correlate best with its activations, at a price for each character."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.core.arrays import Floats, Ints
from engine.labels.rules.candidates import Candidates, Sample
from engine.labels.rules.rule import ANYTHING, EMPHASES, FADING, LOOSELY, TIERS, Clause, Condition, Item, Rule, Slot
from engine.labels.rules.search import Offer, best_lists

LONGEST = 100
# What a character must add to the correlation.
PRICE = 0.00022
# How many items are tried, as targets and in each slot of a condition.
TARGETS, CONDITIONS = 22, 4
DOUBT = 0.5
TDOUBT = 0.0


@dataclass(frozen=True)
class _Columns:
    """Items of one slot, in the order that a list would have them in, and sample rows × items."""

    slot: Slot
    items: list[Item]
    lengths: Ints
    values: Floats
    prior: float
    doubt: float = 0

    def times(self, factors: Floats, doubt: float = 0) -> "_Columns":
        return _Columns(self.slot, self.items, self.lengths, self.values * factors[:, None], self.prior, max(doubt, self.doubt))


@dataclass(frozen=True)
class _List:
    """One that may be chosen from some columns, with its weight and the characters that it takes besides its items."""

    columns: _Columns
    weight: float
    overhead: int


class Fitter:
    """Fits a base that has `activations` on `rows`. It is silent on the other rows, which each count for `others`."""

    def __init__(
        self, candidates: Candidates, rows: Ints, activations: Floats, concepts: Sequence[str], others: float = 1
    ) -> None:
        self._candidates, self._others = candidates, others
        rows, activations = rows.astype(np.int64), (activations / activations.max()).astype(np.float32)
        known = np.full(len(rows), 1 - others, np.float32)
        self._shortlists = {
            slot: candidates.shortlist(slot, CONDITIONS if slot else TARGETS, rows, activations, known, others)
            for slot in candidates.shelves
        }
        named = np.array([candidates.concepts[each] for each in concepts], np.int64)
        self._shortlists[""] = np.concatenate([named, self._shortlists[""]])
        self._sample: Sample = candidates.sample(self._shortlists, rows, activations, others)

    def rule(self, is_loose: bool, price: float = PRICE) -> Rule:
        """Targets first, then what stresses them, then a condition with targets of its own, and last all together."""
        targets, *conditions = (self._columns(slot, items) for slot, items in self._shortlists.items())
        emphasis, stress = self._emphasis(targets, price)
        surroundings, around = self._condition(conditions, [], LONGEST // 3, price)
        inside = self._columns("", self._given("", TARGETS // 2, around, self._sample.activations)).times(around, DOUBT)

        clauses: list[Clause] = []
        stressed = targets.times(stress)
        lists = []
        for opening, weight in TIERS.items():
            overhead = len(opening) + 3 * bool(opening)
            lists += [
                _List(stressed, weight, overhead),
                _List(inside, weight, overhead + 2 + _length(Clause("", (), surroundings)) - len(ANYTHING)),
            ]
            clauses += [Clause(opening, ()), Clause(opening, (), surroundings)]
            lists += [_List(each, weight, overhead + 2 + len(ANYTHING) + _keyword(each.slot)) for each in conditions]
            clauses += [Clause(opening, ())] * len(conditions)
        room = LONGEST - (len(LOOSELY) + 1) * is_loose - (_length(emphasis) + 2 if emphasis else 0)
        while True:
            chosen = self._choose(lists, room, price)[0]
            rule = _assembled(
                [
                    clause._replace(condition=((each.columns.slot, items),))
                    if each.columns.slot
                    else clause._replace(targets=items)
                    for clause, each, places in zip(clauses, lists, chosen, strict=True)
                    if (items := tuple(each.columns.items[place] for place in places))
                ],
                emphasis,
                is_loose,
            )
            if len(str(rule)) <= LONGEST:
                return rule
            room -= len(str(rule)) - LONGEST

    def _emphasis(self, targets: _Columns, price: float) -> tuple[Clause | None, Floats]:
        """The clause that says where the targets count most, if it is worth its length, and how it scales each row."""
        tiers = [_List(targets, weight, len(opening)) for opening, weight in TIERS.items()]
        chosen, _ = self._choose(tiers, LONGEST // 2, 2 * price)
        plain, sample = self._summed(tiers, chosen), self._sample
        if not plain.any():
            return None, np.ones_like(plain)
        weighted = sample.weights * plain
        left = sample.activations - plain * (weighted @ sample.activations / (weighted @ plain))
        slots = [slot for slot in self._shortlists if slot]
        conditions = [self._columns(slot, self._given(slot, CONDITIONS, plain, left)) for slot in slots]
        floor = _Columns("", [Item("word", "")], np.zeros(1, int), plain[:, None], 0)
        floors = {opening: _List(floor, weight, 0) for opening, weight in EMPHASES.items() if weight}
        lists = [*floors.values(), *(_List(each.times(plain), 1, 8 + _keyword(each.slot)) for each in conditions)]
        chosen, _ = self._choose(lists, LONGEST // 2, 2 * price)
        opening = next((opening for opening, places in zip(floors, chosen, strict=False) if len(places)), "only")
        condition, around = self._worded(conditions, chosen[len(floors) :])
        if not condition:
            return None, np.ones_like(plain)
        return Clause(opening, (), condition), (EMPHASES[opening] + around) / (EMPHASES[opening] + 1)

    def _condition(self, conditions: list[_Columns], _: object, room: int, price: float) -> tuple[Condition, Floats]:
        return self._worded(
            conditions, self._choose([_List(each, 1, _keyword(each.slot)) for each in conditions], room, 2 * price)[0]
        )

    def _worded(self, conditions: list[_Columns], chosen: list[Ints]) -> tuple[Condition, Floats]:
        parts = (
            (each.slot, tuple(each.items[place] for place in places))
            for each, places in zip(conditions, chosen, strict=True)
        )
        return tuple(part for part in parts if part[1]), self._summed(
            [_List(each, 1, 0) for each in conditions], chosen
        )

    def _given(self, slot: Slot, count: int, factors: Floats, wanted: Floats) -> Ints:
        """The items that, times these factors, explain most of what is wanted."""
        weighted = self._sample.weights * factors
        return self._candidates.shortlist(slot, count, self._sample.rows, weighted * wanted, weighted * factors)

    def _columns(self, slot: Slot, items: Ints) -> _Columns:
        shelf = self._candidates.shelves[slot]
        values = self._candidates.values(slot, items, self._sample.rows)
        return _Columns(slot, [shelf.items[item] for item in items], shelf.lengths[items], values, shelf.prior, DOUBT if slot else TDOUBT)

    def _choose(self, lists: Sequence[_List], room: int, price: float) -> tuple[list[Ints], float]:
        """For each list, the places of its items among its columns."""
        distinct = list({id(each.columns): each.columns for each in lists}.values())
        sizes = [len(each.items) for each in distinct]
        starts = dict(zip(map(id, distinct), np.cumsum([0, *sizes]).tolist(), strict=False))
        values, sample = np.hstack([each.values for each in distinct]), self._sample
        weighted = values * sample.weights[:, None]
        gram = weighted.T @ values
        gram += np.diag(np.repeat([each.prior for each in distinct], sizes))
        firing = sample.activations > 0
        luck = (values[firing] * sample.activations[firing, None]).max(axis=0, initial=0) * np.repeat([each.doubt for each in distinct], sizes)
        products = (sample.activations @ weighted - luck) / np.linalg.norm(sample.activations)
        # Items fade along a list, so the strongest lead, but not those that are too rare to be typical.
        order = products / (gram.diagonal() + ORDER)
        offers = []
        for each in lists:
            own = np.arange(len(each.columns.items)) + starts[id(each.columns)]
            offers.append(Offer(own[np.argsort(-order[own], kind="stable")], each.weight, each.overhead))
        chosen, worth = best_lists(
            gram, products, np.concatenate([each.lengths for each in distinct]), offers, room, price
        )
        return [columns - starts[id(each.columns)] for each, columns in zip(lists, chosen, strict=True)], worth

    def _summed(self, lists: Sequence[_List], chosen: Sequence[Ints]) -> Floats:
        total = np.zeros_like(self._sample.weights)
        for each, places in zip(lists, chosen, strict=True):
            if len(places):
                total += each.columns.values[:, places] @ (
                    each.weight / (1 + FADING * np.arange(len(places), dtype=np.float32))
                )
        return total


ORDER = 3


def _keyword(slot: Slot) -> int:
    return 1 if slot == "position" else len(slot) + 2


def _length(clause: Clause) -> int:
    return len(str(Rule((clause,))))


def _assembled(clauses: list[Clause], emphasis: Clause | None, is_loose: bool) -> Rule:
    plain, others = [each for each in clauses if not each.condition], [each for each in clauses if each.condition]
    if emphasis and plain:
        if len(plain) == 1 and not EMPHASES[emphasis.opening]:
            plain = [plain[0]._replace(condition=emphasis.condition)]
        else:
            plain.append(emphasis)
    ordered = [*plain, *others]
    has_words = any(item.kind == "word" for each in ordered for _, items in each.lists for item in items)
    return Rule(tuple(ordered), is_loose and has_words)
