"""The table of what each step of a method does to the vectors' scores."""

from collections.abc import Iterable
from itertools import chain

import numpy as np

from engine.core.arrays import Floats, Ints
from engine.core.tables import Column, Row, Table
from engine.enrich.following_edges import Strengths
from engine.enrich.step import Step
from engine.enrich.trial import Scores, Trial
from engine.evaluation.similarity_scores import RatedRows
from engine.knowledge.word_finder import WordFinder
from engine.operations.enrich.settings import EnrichSettings
from engine.store.items import VectorItem
from engine.vectors.word_pairs import WordPairs

PAPER_SIMLEX = 0.886

_SIMILARITY = "Spearman on pairs with no edge left: synonyms > hypernyms > associated > antonyms and random."
_RELATEDNESS = "Spearman on pairs with no edge left: strongly > weakly > indirectly associated > random."
_STRIPPED = "where one of the words, at least, has lost every edge."
_HELD_OUT = {
    "similarity": ("Similarity", _SIMILARITY),
    "relatedness": ("Relatedness", _RELATEDNESS),
    "similarity_no_edges": ("Sim., no edges", f"Held-out similarity, {_STRIPPED}"),
    "relatedness_no_edges": ("Rel., no edges", f"Held-out relatedness, {_STRIPPED}"),
}


class StepScores:
    """A row for each step, and a column for each file of pairs or, with none, for each held-out task."""

    def __init__(self, files: list[WordPairs], words: list[str], settings: EnrichSettings) -> None:
        self._settings, self._finder = settings, WordFinder(words, settings.language)
        self._rated = dict(enumerate((RatedRows.meet(file, self._finder) for file in files), 1))
        self._rows: list[Row] = []
        # The scores of a second run, step by step.
        self._second: list[Scores] = []
        self._columns = [Column("step", "Step")]
        self._notes: list[str] = []
        for number, rated in self._rated.items():
            coverage = f"Spearman on {len(rated.ratings):,} of the file's {len(rated.covered):,} pairs."
            self._columns.append(Column(f"pairs_{number}", rated.pairs.name, "float", coverage, is_score=True))
            if settings.disjoint:
                meaning = f"{rated.pairs.name} again, from a run without any edge of a rated word."
                self._columns.append(Column(f"disjoint_{number}", "Disjoint", "float", meaning, is_score=True))
            self._notes += rated.notes()

    @property
    def rated_rows(self) -> Ints:
        """Those of every word in the files. In cased vectors, `apple` holds the edges of `Apple`."""
        words = [word for each in self._rated.values() for word in each.pairs.first + each.pairs.second]
        rows = self._finder.rows([*words, *map(str.lower, words)])
        return np.unique(rows[rows >= 0])

    def add(self, step: Step) -> None:
        self._rows.append({"step": step.name, **self._rate("pairs", step.matrix)})

    def add_disjoint(self, original: Floats, steps: Iterable[Step]) -> None:
        self._second = [self._rate("disjoint", each) for each in chain([original], (step.matrix for step in steps))]
        self._notes.append(
            f"Disjoint scores are from a second run without the edges of the {len(self.rated_rows):,} rated words. "
            "The saved vectors use every edge."
        )

    def add_trial(self, trial: Trial, scores: list[Scores], strengths: Strengths | None) -> None:
        if strengths:
            values = ", ".join(f"{name} {value:g}" for name, value in vars(strengths).items())
            how = "chosen on held-out edges" if trial.can_choose else "cautious, as few associations could be held out"
            self._notes.append(f"Strengths: {values}. Any that you did not set are {how}.")
        if self._rated:
            return
        if not scores:
            self._notes.append("Too few edges can be held out to score the steps. Give files of rated “pairs” instead.")
            return
        self._second = trial.scores([Step("Original", trial.matrix)]) + scores
        for name, task in trial.reported.items():
            title, meaning = _HELD_OUT[name]
            self._columns.append(Column(name, title, "float", f"{meaning} {len(task.grades):,} pairs.", is_score=True))
        self._notes.append(
            f"These are scores on held-out edges, from a trial on the {len(trial.rows):,} best-connected words. "
            "It saw no edge between a scored pair, and chose nothing by them. For people's ratings, give “pairs”. "
            "The saved vectors use every edge."
        )

    def table(self, draft: VectorItem) -> Table:
        facts = draft.facts
        notes = [f"{facts.linked_words:,} of {facts.words:,} words have edges.", *self._notes, *facts.notes]
        if self._rated and not self._settings.disjoint:
            notes.append("Pairs that an edge joins were partly looked up. “disjoint” scores them without their edges.")
        rows = [own | second for own, second in zip(self._rows, self._second or [{}] * len(self._rows), strict=True)]
        if self._settings.method == "published":
            rows, notes = self._beside_paper(rows, notes)
        return Table("steps", f"{draft.name}: {facts.source}", self._columns, rows, notes)

    def _rate(self, prefix: str, matrix: Floats) -> Scores:
        return {f"{prefix}_{number}": rated.score(matrix) for number, rated in self._rated.items()}

    def _beside_paper(self, rows: list[Row], notes: list[str]) -> tuple[list[Row], list[str]]:
        claim = f"Nugaliyadde et al. report {PAPER_SIMLEX} on SimLex-999, from other vectors and edges"
        key = next((f"pairs_{number}" for number, rated in self._rated.items() if rated.pairs.is_simlex), None)
        if key is None:
            return rows, [f"{claim}. That is not reproduced here: add simlex-999 to “pairs” to test it.", *notes]
        measured = rows[-1][key]
        verdict = "reproduced" if measured is not None and round(measured, 3) >= PAPER_SIMLEX else "not reproduced"
        paper = dict.fromkeys(rows[-1]) | {"step": f"As published ({verdict})", key: PAPER_SIMLEX, "is_reference": True}
        return [*rows, paper], [f"{claim}. The last row is that figure, not a measurement.", *notes]
