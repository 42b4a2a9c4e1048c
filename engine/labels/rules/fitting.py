"""Fitting one base's rule: the text whose strengths correlate best with its activations."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.core.arrays import Floats, Ints
from engine.labels.rules.candidates import Candidates
from engine.labels.rules.columns import PRIOR, Chosen, Columns, Offer, choose
from engine.labels.rules.rule import ANYTHING, EMPHASES, LOOSELY, TIERS, Clause, Condition, Item, Rule, Slot

LONGEST = 100
# What a character must add to the correlation. A condition comes before the whole is known, and must add twice that.
PRICE = 0.0002
# How many items are tried as targets, and in each slot of a condition. Twice as many buy 0.001 of correlation.
TARGETS, CONDITIONS = 24, 5


class Fitter:
    """For a base that has these activations on these rows. It is silent on other rows, which each count for `others`.

    Its concepts are tried beside the words and classes.
    """

    def __init__(
        self, candidates: Candidates, rows: Ints, activations: Floats, concepts: Sequence[str], others: float = 1
    ) -> None:
        self._candidates = candidates
        rows, activations = rows.astype(np.int64), (activations / activations.max()).astype(np.float32)
        beyond_others = np.where(rows < candidates.drawn, 1 - others, 1).astype(np.float32)
        shortlists = {
            slot: candidates.shortlist(
                slot, CONDITIONS if slot else TARGETS, rows, activations, beyond_others, PRIOR, others
            )
            for slot in candidates.shelves
        }
        shortlists[""] = np.concatenate([candidates.concepts_beside(concepts, shortlists[""]), shortlists[""]])
        self._sample = candidates.sample(shortlists, rows, activations, others)
        self._activations = np.zeros_like(self._sample.weights)
        self._activations[: len(rows)] = activations
        self._targets, *self._conditions = (self._columns(slot, items) for slot, items in shortlists.items())

    def rule(self, is_loose: bool, price: float = PRICE) -> Rule:
        """First where the targets count most, then what surrounds the firings, and last every list together."""
        emphasis, stress = self._emphasis(price)
        offers = [Offer(each, 1, _keyword(each.slot)) for each in self._conditions]
        surroundings, around = _condition(self._conditions, choose(self._sample, offers, LONGEST // 3, 2 * price))
        surrounded = replace(
            self._given("", TARGETS // 2, around, self._activations).times(around), is_conditional=True
        )

        stressed, offers, shapes = self._targets.times(stress), [], []
        for opening, weight in TIERS.items():
            overhead = len(f"; {opening} " if opening else "")
            offers += [Offer(stressed, weight, overhead, _length(emphasis) if emphasis else 0)]
            offers += [Offer(surrounded, weight, overhead + _length(Clause("", (), surroundings)) - len(ANYTHING))]
            offers += [Offer(each, weight, overhead + len(ANYTHING) + _keyword(each.slot)) for each in self._conditions]
            shapes += [
                Clause(opening, ()),
                Clause(opening, (), surroundings),
                *[Clause(opening, ())] * len(self._conditions),
            ]
        room = LONGEST - len(f" {LOOSELY}") * is_loose
        while True:
            clauses = [
                shape._replace(condition=((slot, items),))
                if (slot := offer.columns.slot)
                else shape._replace(targets=items)
                for shape, offer, (items, _) in zip(
                    shapes, offers, choose(self._sample, offers, room, price), strict=True
                )
                if items
            ]
            # The search only estimates what quotes and commas take.
            if (excess := len(str(rule := _assembled(clauses, emphasis, is_loose))) - LONGEST) <= 0:
                return rule
            room -= excess

    def _emphasis(self, price: float) -> tuple[Clause | None, Floats]:
        """The clause that says where the targets count most, if one is worth its length, and how it scales each row."""
        sample, targets = self._sample, self._targets
        tiers = [Offer(targets, weight, len(opening)) for opening, weight in TIERS.items()]
        chosen = choose(sample, tiers, LONGEST // 2, 2 * price)
        plain = np.sum([tier.weight * each.summed(targets) for tier, each in zip(tiers, chosen, strict=True)], axis=0)
        if not plain.any():
            return None, np.ones_like(plain)
        left = self._activations - plain * (plain @ self._activations / (sample.weights @ plain**2))
        conditions = [self._given(each.slot, CONDITIONS, plain, left) for each in self._conditions]
        floor = Columns("", [Item("word", "")], np.zeros(1, int), plain[None], is_conditional=False)
        offers = [Offer(each.times(plain), 1, len("; mostly") + _keyword(each.slot)) for each in conditions]
        floors = {opening: Offer(floor, weight, 0) for opening, weight in EMPHASES.items() if weight}
        chosen = choose(sample, [*offers, *floors.values()], LONGEST // 2, 2 * price)
        condition, found = _condition(conditions, chosen[: len(offers)])
        if not condition:
            return None, np.ones_like(plain)
        opening = next(
            (opening for opening, each in zip(floors, chosen[len(offers) :], strict=True) if each.items), "only"
        )
        return Clause(opening, (), condition), (EMPHASES[opening] + found) / (EMPHASES[opening] + 1)

    def _given(self, slot: Slot, count: int, factors: Floats, wanted: Floats) -> Columns:
        """The items that, times these factors, explain most of what is wanted."""
        rows, weighted = self._sample.rows, self._sample.weights * factors
        return self._columns(
            slot, self._candidates.shortlist(slot, count, rows, weighted * wanted, weighted * factors, PRIOR)
        )

    def _columns(self, slot: Slot, items: Ints) -> Columns:
        shelf, values = self._candidates.shelves[slot], self._candidates.values(slot, items, self._sample.rows)
        return Columns(slot, [shelf.items[item] for item in items], shelf.lengths[items], values, bool(slot))


def _condition(slots: Sequence[Columns], chosen: Sequence[Chosen]) -> tuple[Condition, Floats]:
    """What was chosen in each slot as one condition, and how far that holds at each row."""
    pairs = list(zip(slots, chosen, strict=True))
    condition = tuple((columns.slot, each.items) for columns, each in pairs if each.items)
    return condition, np.sum([each.summed(columns) for columns, each in pairs], axis=0)


def _keyword(slot: Slot) -> int:
    return 1 if slot == "position" else len(slot) + 2


def _length(clause: Clause) -> int:
    return len(f"; {Rule((clause,))}")


def _assembled(clauses: list[Clause], emphasis: Clause | None, is_loose: bool) -> Rule:
    """From clauses in order of tier. Each tier is the same share of the one above, so all can move up together."""
    tiers = list(TIERS)
    clauses = [
        each._replace(opening=tiers[tiers.index(each.opening) - tiers.index(clauses[0].opening)]) for each in clauses
    ]
    plain, others = [each for each in clauses if not each.condition], [each for each in clauses if each.condition]
    if emphasis and len(plain) == 1 and not EMPHASES[emphasis.opening]:
        plain = [plain[0]._replace(condition=emphasis.condition)]
    elif emphasis and plain:
        plain.append(emphasis)
    rule = Rule((*others, *plain) if clauses and clauses[0].condition else (*plain, *others))
    return replace(rule, is_loose=is_loose and any(item.kind == "word" for item in rule.items))
