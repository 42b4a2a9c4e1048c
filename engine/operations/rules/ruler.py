"""Fitting and scoring rules on some of a run's texts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from engine.core.arrays import Floats, Ints, Sparse
from engine.labels.holding import holds_from
from engine.labels.rules.candidates import Candidates
from engine.labels.rules.fitting import PRICE, Fitter
from engine.labels.rules.matcher import Sites, strengths
from engine.labels.rules.rule import Rule, Slot
from engine.labels.rules.scores import correlation
from engine.operations.rules.run_texts import RunTexts, column

# A word must stand in so many texts, unless there are only a few examples to go by.
LEAST_TEXTS = 2
# Beside a base's examples, those of other bases count for so many times as much in all. It is taken to be silent there.
BACKGROUND = 5.0
# A few examples say more about where a base fires than about how strongly. This buys 0.01 of detection and fuzzing.
EXAMPLE_POWER = 0.2


@dataclass(frozen=True)
class Ruling:
    rule: Rule
    score: float | None
    holds_from: float | None


class Ruler:
    def __init__(self, texts: RunTexts, concepts: Iterable[str]) -> None:
        self.texts, usable, is_examples = texts, texts.usable, texts.owners is not None
        fitted = np.random.default_rng(0).permutation(usable if is_examples else usable[~texts.is_held_out[usable]])
        self.training, self.training_codes = texts.sites(fitted)
        self.test, self.test_codes = texts.sites(usable[texts.is_held_out[usable]])
        least_texts = 1 if is_examples else LEAST_TEXTS
        self._candidates = Candidates(self.training, texts.meanings, _slots(texts), concepts, least_texts)
        self._owners = None if texts.owners is None else texts.owners[fitted]

    def ruling(self, base: int, concepts: Sequence[str], price: float = PRICE) -> Ruling:
        rule, sites = self.fit(self.training_codes, base, concepts, price), self.test
        activations = column(self.test_codes, base)
        if self.texts.owners is not None:
            is_own = self.texts.owners[sites.rows] == base
            sites, activations = Sites(sites.places, sites.rows[is_own]), activations[is_own]
        said, fired = self.strengths(rule, sites), activations > 0
        if self._owners is not None:  # Examples are too few to spare, so once it is scored the rule gets them all.
            rule = self.fit(self.training_codes, base, concepts, price, spares=False)
        return Ruling(rule, correlation(said, activations), holds_from(activations[fired], said[fired] > 0))

    def fit(self, codes: Sparse, base: int, concepts: Sequence[str], price: float = PRICE, spares: bool = True) -> Rule:
        """From bases × the places of `training`, with no help from the held-out texts if it `spares` them."""
        entries, others = slice(*codes.indptr[base : base + 2]), 1.0
        rows, activations = codes.indices[entries], codes.data[entries]
        if self._owners is not None:
            rows = self.examples_of(base, spares)
            activations = column(codes, base)[rows] ** EXAMPLE_POWER
            others = min(1, BACKGROUND * len(rows) / len(self._owners))
        if not activations.any():
            return Rule(())
        return Fitter(self._candidates, rows, activations, concepts, others).rule(self.texts.is_loose, price)

    def examples_of(self, base: int, spares: bool) -> Ints:
        """The places of `training` at which the base's activation is known."""
        rows = np.arange(len(self.training.rows)) if self._owners is None else np.flatnonzero(self._owners == base)
        return rows[~self.texts.is_held_out[self.training.rows[rows]]] if spares else rows

    def strengths(self, rule: Rule, sites: Sites) -> Floats:
        """Of a rule that was fitted here."""
        return strengths(rule, sites, self._candidates.look_up)


def _slots(texts: RunTexts) -> list[Slot]:
    """A language model cannot see ahead, so what follows never explains its firing."""
    if texts.places.are_texts:
        return ["", "near"]
    origin = texts.run.rows.origin
    sees_ahead = origin and not origin.is_language_model
    return ["", "after", "soon after", "before"] if sees_ahead else ["", "after", "soon after"]
