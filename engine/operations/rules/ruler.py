"""Fitting and scoring rules on some of a run's texts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from engine.core.arrays import Floats, Ints, Sparse
from engine.labels.holding import holds_from
from engine.labels.rules.candidates import Candidates
from engine.labels.rules.fitting import PRICE, Fitter
from engine.labels.rules.matcher import Sites, strengths
from engine.labels.rules.phrases import is_said
from engine.labels.rules.phrasing import Phraser
from engine.labels.rules.rule import Rule, Slot
from engine.labels.rules.scores import correlation
from engine.operations.rules import run_texts
from engine.operations.rules.run_texts import RunTexts, column, firings

# Beside a base's examples, those of other bases count for so many times as much in all. It is taken to be silent there.
BACKGROUND = 5.0
# A few examples say more about where a base fires than about how strongly. This buys 0.01 of detection and fuzzing.
EXAMPLE_POWER = 0.2
# A bound on time: so many random firings show from where a rule holds.
MOST_FIRINGS = 1_500
# A name has no score if its base fires in fewer held-out texts. It would be luck.
FEWEST_TEXTS = 5


@dataclass(frozen=True)
class Ruling:
    rule: Rule
    score: float | None
    holds_from: float | None


class Ruler:
    def __init__(self, texts: RunTexts, concepts: Iterable[str], rare: Ints | None = None) -> None:
        """For any base, or for some `rare` ones. Those get all their firings, and a sample of the silent rows."""
        self.texts, usable, is_examples = texts, texts.usable, texts.owners is not None
        fitted = np.random.default_rng(0).permutation(usable if is_examples else usable[~texts.is_held_out[usable]])
        drawn = len(fitted) if rare is None else min(len(fitted), run_texts.MOST_ROWS)
        self._others = len(fitted) / max(1, drawn)
        if rare is not None:
            fitted = np.concatenate([fitted[:drawn], fitted[drawn:][texts.has_firing(rare)[fitted[drawn:]]]])
        self.training, self.training_codes = texts.sites(fitted, rare)
        self.test, self.test_codes = texts.sites(usable[texts.is_held_out[usable]], rare)
        self._owners = None if texts.owners is None else texts.owners[fitted]
        self._stock: Candidates | Phraser = (
            Phraser(self.training, texts.meanings, texts.text_at)
            if texts.places.are_texts
            else Candidates(self.training, self.test, texts.meanings, _slots(texts), concepts, drawn)
        )

    def ruling(self, base: int, concepts: Sequence[str], is_twin: bool = False) -> Ruling:
        """What tells a twin from another base with the same rule is worth saying, however little it adds."""
        texts, rule = self.texts, self.fit(self.training_codes, base, concepts, is_twin)
        sites, activations = self.test, column(self.test_codes, base)
        if texts.owners is not None:
            is_own = texts.owners[sites.rows] == base
            sites, activations = Sites(sites.places, sites.rows[is_own]), activations[is_own]
        score = correlation(self.strengths(rule, sites), activations)
        if texts.places.are_texts and np.count_nonzero(activations) < FEWEST_TEXTS:
            score = None
        if texts.owners is not None:  # Examples are too few to spare, so once it is scored the rule gets them all.
            rule = self.fit(self.training_codes, base, concepts, is_twin, spares=False)
        rows, activations = firings(self.training_codes, base)
        fired = Sites(sites.places, self.training.rows[rows[:MOST_FIRINGS]])
        is_true = is_said(self.strengths(rule, fired), texts.places.are_texts)
        return Ruling(rule, score, holds_from(activations[:MOST_FIRINGS], is_true))

    def fit(
        self, codes: Sparse, base: int, concepts: Sequence[str], is_twin: bool = False, spares: bool = True
    ) -> Rule:
        """From bases × the places of `training`, with no help from the held-out texts if it `spares` them."""
        (rows, activations), others = firings(codes, base), self._others
        if self._owners is not None:
            rows = self.examples_of(base, spares)
            activations = column(codes, base)[rows] ** EXAMPLE_POWER
            others = min(1, BACKGROUND * len(rows) / len(self._owners))
        if not activations.any():
            return Rule(())
        if isinstance(self._stock, Phraser):
            return self._stock.rule(rows, activations, is_twin)
        return Fitter(self._stock, rows, activations, concepts, others).rule(self.texts.is_loose, PRICE * (not is_twin))

    def examples_of(self, base: int, spares: bool) -> Ints:
        """The places of `training` at which the base's activation is known."""
        rows = np.arange(len(self.training.rows)) if self._owners is None else np.flatnonzero(self._owners == base)
        return rows[~self.texts.is_held_out[self.training.rows[rows]]] if spares else rows

    def strengths(self, rule: Rule, sites: Sites) -> Floats:
        """Of a rule that was fitted here."""
        return strengths(rule, sites, self._stock.look_up, self.texts.meanings.parts)


def _slots(texts: RunTexts) -> list[Slot]:
    """A language model cannot see ahead, so what follows never explains its firing."""
    origin = texts.run.rows.origin
    sees_ahead = origin and not origin.is_language_model
    return ["", "after", "soon after", "before"] if sees_ahead else ["", "after", "soon after"]
