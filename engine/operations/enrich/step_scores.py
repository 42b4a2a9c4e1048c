"""What each step of a method does to the vectors' scores."""

from itertools import chain

from engine.core.arrays import Floats
from engine.core.progress import Progress
from engine.core.tables import Column, Row, Table
from engine.enrich.held_out import hold_out, most_connected
from engine.enrich.method import Method, Step
from engine.enrich.word_graph import WordGraph
from engine.evaluation.similarity_scores import cosines, spearman
from engine.knowledge.word_finder import WordFinder
from engine.operations.enrich.settings import EnrichSettings
from engine.operations.evaluate.similarity import RatedRows
from engine.store.items import VectorItem
from engine.vectors.word_pairs import WordPairs

PAPER_SIMLEX = 0.886
# The held-out scores come from a second run, on at most this many words.
TRIAL_WORDS = 20_000
FEWEST_HELD_OUT = 50

_TASK_HELP = {
    "similarity": "Spearman on held-out edges: synonyms > hypernyms > siblings > associated > antonyms and random.",
    "relatedness": "Spearman on held-out edges: strongly > weakly > indirectly associated > random.",
}


class StepScores:
    """A row for each step, and a column for each file of pairs or held-out task."""

    def __init__(self, files: list[WordPairs], words: list[str], settings: EnrichSettings) -> None:
        self._settings = settings
        finder = WordFinder(words, settings.language)
        self._rated = {f"pairs_{number}": RatedRows.meet(file, finder) for number, file in enumerate(files, 1)}
        self._rows: list[Row] = []
        self._columns = [Column("step", "Step")]
        self._notes: list[str] = []
        for key, rated in self._rated.items():
            coverage = f"Spearman on {len(rated.ratings):,} of the file's {len(rated.covered):,} pairs."
            self._columns.append(Column(key, rated.pairs.name, "float", coverage))
            self._notes += rated.notes()

    def add(self, step: Step) -> None:
        scores = {key: spearman(rated.cosines(step.matrix), rated.ratings) for key, rated in self._rated.items()}
        self._rows.append({"step": step.name, **scores})

    def add_held_out(self, method: Method, matrix: Floats, graph: WordGraph) -> None:
        """Run the method again without some edges, and see how each step ranks the pairs that they joined."""
        rows = most_connected(graph.degrees, TRIAL_WORDS)
        held, matrix = hold_out(graph.among(rows), self._settings.seed), matrix[rows]
        tasks = {name: task for name, task in held.tasks.items() if len(task[2]) >= FEWEST_HELD_OUT}
        if not tasks:
            self._notes.append("Too few edges can be held out to score the steps. Give files of rated “pairs” instead.")
            return
        steps = chain([Step("Original", matrix)], method(matrix, held.graph, self._settings, Progress()))
        for row, step in zip(self._rows, steps, strict=True):
            row |= {name: spearman(cosines(step.matrix, a, b), grades) for name, (a, b, grades) in tasks.items()}
        self._columns += [Column(name, f"Held-out {name}", "float", _TASK_HELP[name]) for name in tasks]
        counts = " and ".join(f"{len(task[2]):,} pairs for {name}" for name, task in tasks.items())
        self._notes.append(
            f"Scores are from a second run on the {len(rows):,} best-connected words, with edges hidden: {counts}. "
            "They are not people's ratings; give “pairs” for those. The saved vectors use every edge."
        )

    def table(self, draft: VectorItem) -> Table:
        facts = draft.facts
        notes = [f"{facts.linked_words:,} of {facts.words:,} words have edges.", *self._notes, *facts.notes]
        if self._rated:
            notes.append("Pairs that an edge joins were partly looked up; “similarity” scores the others apart.")
        rows = self._rows
        if self._settings.method == "published":
            rows, notes = self._beside_paper(notes)
        return Table("steps", f"{draft.name}: {facts.source}", self._columns, rows, notes)

    def _beside_paper(self, notes: list[str]) -> tuple[list[Row], list[str]]:
        claim = f"The paper reports {PAPER_SIMLEX} on SimLex-999, from other vectors and edges"
        key = next((key for key, rated in self._rated.items() if rated.pairs.is_simlex), None)
        if key is None:
            return self._rows, [f"{claim}. That is not reproduced here: add simlex-999 to “pairs” to test it.", *notes]
        measured = self._rows[-1][key]
        verdict = "reproduced" if measured is not None and round(measured, 3) >= PAPER_SIMLEX else "not reproduced"
        paper = dict.fromkeys(self._rows[-1]) | {"step": f"As published ({verdict})", key: PAPER_SIMLEX}
        return [*self._rows, paper], [f"{claim}. The last row is that figure, not a measurement.", *notes]
