"""Giving each base of a run on occurrences its rule, and the label that follows from it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from engine.core.arrays import Floats, Ints
from engine.core.errors import UserError
from engine.core.progress import Progress
from engine.core.threads import parallel_map
from engine.labels.holding import holds_from
from engine.labels.records import BaseRecord, Labelling
from engine.labels.rules.candidates import Candidates
from engine.labels.rules.fitting import PRICE, Fitter
from engine.labels.rules.matcher import Sites, strengths
from engine.labels.rules.rule import TRUE_FROM, Rule, Slot
from engine.labels.rules.scores import correlation
from engine.labels.wording import plain_name
from engine.operations.rules.run_texts import RunTexts, column, groups
from engine.operations.rules.sources import sources_of, token_space
from engine.store.run import Run

# A word must stand in so many texts, unless there are only a few examples to go by.
LEAST_TEXTS = 2
# Beside a base's examples, those of other bases count for so many times as much in all. It is taken to be silent there.
BACKGROUND = 4.0
EXAMPLE_POWER = 0.1
EXAMPLE_PRICE = 0.0003
# A rule that scores less does not become the label.
LEAST_SCORE = 0.1


@dataclass(frozen=True)
class Ruling:
    rule: Rule
    score: float | None
    holds_from: float | None
    # The first of the base's concepts that is true of most of its firings, each counting as its square, or "".
    concept: str


def add_rules(run: Run, labelling: Labelling, sets_labels: bool, progress: Progress) -> None:
    """Fill in the records."""
    progress.stage("Fitting rules", len(labelling.bases))
    try:
        space = token_space(run, progress)
    except UserError as error:
        space = None
        labelling.scores["notes"].append(f"Rules were fitted without the model's token table. {error.message}")
    progress.stage("Fitting rules", len(labelling.bases))
    for bases, texts in groups(run):
        records = [labelling.bases[base] for base in bases]
        ruler = Ruler(RunTexts(run, texts, sources_of(run, space)), [each["concepts"] for each in records], bool(space))
        rulings = []
        for ruling in parallel_map(lambda record: ruler.rule(record["base"], record["concepts"]), records):
            rulings.append(ruling)
            progress.advance()
        counts = Counter(each.rule for each in rulings)
        for record, ruling in zip(records, rulings, strict=True):
            if counts[ruling.rule] > 1:  # What tells such bases apart is worth saying, however little it adds.
                ruling = ruler.rule(record["base"], record["concepts"], price=0)
            record["rule"], record["rule_score"] = str(ruling.rule), ruling.score
            if sets_labels:
                _relabel(record, ruling)


def _relabel(record: BaseRecord, ruling: Ruling) -> None:
    record["holds_from"] = None
    if ruling.rule.clauses and (ruling.score is None or ruling.score >= LEAST_SCORE):
        said = {item.text.lower() for item in ruling.rule.items}
        name = f"{plain_name(ruling.concept)}: " if ruling.concept and ruling.concept not in said else ""
        record["label"], record["holds_from"] = name + record["rule"], ruling.holds_from


class Ruler:
    """Fits and scores rules on some texts. Other codes than the run's, on the same places, may take their place."""

    def __init__(self, texts: RunTexts, concepts: Iterable[Sequence[str]], is_loose: bool) -> None:
        self.texts, self._is_loose, usable = texts, is_loose, texts.usable
        is_examples = texts.owners is not None
        fitted = np.random.default_rng(0).permutation(usable if is_examples else usable[~texts.is_held_out[usable]])
        self.training, self.training_codes = texts.sites(fitted)
        self.test, self.test_codes = texts.sites(usable[texts.is_held_out[usable]])
        named = (concept for each in concepts for concept in each)
        self.candidates = Candidates(
            self.training, texts.meanings, _slots(texts), named, 1 if is_examples else LEAST_TEXTS
        )

    def rule(self, base: int, concepts: Sequence[str], price: float = PRICE) -> Ruling:
        if self.texts.owners is not None:
            return self._rule_of_examples(base, concepts)
        codes, entries = self.training_codes, slice(*self.training_codes.indptr[base : base + 2])
        rows, activations = codes.indices[entries], codes.data[entries]
        rule = self._fit(rows, activations, concepts, 1, price)
        said, tested = strengths(rule, self.test, self.candidates.look_up), column(self.test_codes, base)
        fired = np.flatnonzero(tested > 0)
        holds = holds_from(tested[fired], said[fired] >= TRUE_FROM)
        return Ruling(rule, correlation(said, tested), holds, self._true_concept(concepts, rows, activations))

    def _rule_of_examples(self, base: int, concepts: Sequence[str]) -> Ruling:
        """A score is that of a rule fitted without some examples. They are too few to spare, so the rule then has all."""
        assert self.texts.owners is not None
        places = self.training.rows
        rows = np.flatnonzero(self.texts.owners[places] == base)
        activations, is_test = column(self.training_codes, base)[rows], self.texts.is_held_out[places[rows]]
        others = min(1, BACKGROUND * len(rows) / len(places))
        rule, trial = (
            self._fit(rows[kept], activations[kept] ** EXAMPLE_POWER, concepts, others, EXAMPLE_PRICE)
            for kept in (slice(None), ~is_test)
        )
        sites = Sites(self.texts.places, places[rows[is_test]])
        said, tested = strengths(trial, sites, self.candidates.look_up), activations[is_test]
        holds = holds_from(tested[tested > 0], said[tested > 0] >= TRUE_FROM)
        return Ruling(rule, correlation(said, tested), holds, self._true_concept(concepts, rows, activations))

    def _fit(self, rows: Ints, activations: Floats, concepts: Sequence[str], others: float, price: float) -> Rule:
        if not activations.any():
            return Rule(())
        return Fitter(self.candidates, rows, activations, concepts, others).rule(self._is_loose, price)

    def _true_concept(self, concepts: Sequence[str], rows: Ints, activations: Floats) -> str:
        numbers = np.array([self.candidates.concepts[each] for each in concepts], np.int64)
        covered = activations**2 @ self.candidates.values("", numbers, rows.astype(np.int64)).clip(max=1)
        return next(
            (each for each, part in zip(concepts, covered, strict=True) if 2 * part > activations @ activations), ""
        )


def _slots(texts: RunTexts) -> list[Slot]:
    """A language model cannot see ahead, so what follows never explains its firing."""
    if texts.places.are_texts:
        return ["", "near"]
    origin = texts.run.rows.origin
    return ["", "after", "soon after", *(["before"] if origin and not origin.is_language_model else [])]
