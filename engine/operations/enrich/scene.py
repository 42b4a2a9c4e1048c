"""Words as points in three dimensions, as in figures 2 to 7 of Nugaliyadde et al."""

import re
from collections.abc import Iterable
from functools import cached_property

import numpy as np

from engine.core.arrays import Floats, unit_rows
from engine.core.errors import InputError, NotFoundError, SettingError
from engine.core.progress import Progress
from engine.core.tables import Chart, Column, Row, Table
from engine.core.text import listed
from engine.enrich.heaviest_edges import related_to
from engine.enrich.projection import Movement, Projection, drawn_together
from engine.knowledge.word_finder import WordFinder
from engine.operations.enrich.settings import MAX_SCENE_WORDS, PAPER_WORDS, SPACES, SceneSettings
from engine.operations.runs.listing import GRADE, BaseRows
from engine.store.enriched_vectors import Enriched
from engine.store.items import RunItem, VectorItem
from engine.store.labels import StoredLabels
from engine.store.run import Run
from engine.store.workspace import Workspace
from engine.vectors.corpus import words_in
from engine.vectors.neighbours import nearest
from engine.vectors.vector_set import VectorSet

_SENTENCE_END = re.compile(r"(?<=[.?!؟।])\s+|[\n。？！]")
_COLUMNS = [
    Column("word", "Word"),
    *(Column(axis, axis, "float") for axis in "xyz"),
    Column("moved", "Moved (°)", "float", "The angle between the word's vectors before and after enriching.", ".0f"),
    Column("base", "Base", "int", "The word's strongest base.", link="base"),
    Column("label", "Label", help="That base's label."),
    GRADE,
    Column("run", "Run", hidden=True),
    Column("variance", "Variance held", "float", hidden=True),
]


class Scene:
    """The same words in each space that the vectors have. Its points stay put, as far as they can, as it grows."""

    def __init__(self, workspace: Workspace, item: VectorItem, run: RunItem | None) -> None:
        run = run or _newest_run_on(item, workspace.items(RunItem))
        self._workspace, self.item, self.run = workspace, item, run
        self._enriched = Enriched(workspace, item) if item.operation == "enrich" else None
        self._vectors = self._enriched.after if self._enriched else VectorSet(item.folder)
        self._language = item.settings.get("language") or (run.settings if run else {}).get("language", "en")
        self._finder = self._enriched.finder if self._enriched else WordFinder(self._vectors.words, self._language)
        self.spaces = list(SPACES) if self._enriched else ["original"]
        self._related: dict[int, Floats] = {}
        self.show([])

    def show(self, words: Iterable[str]) -> None:
        """Start afresh with these words, and no sentences."""
        self.subject = self.item.name
        self.unknown: dict[str, None] = {}
        self.sentences: list[str] = []
        # For each row of vectors, in order of arrival: its place in the scene, and the word as first typed.
        self._places: dict[int, int] = {}
        self.words: list[str] = []
        self._together = np.zeros((MAX_SCENE_WORDS, MAX_SCENE_WORDS), dtype=bool)
        self._projections: dict[str, Projection] = {}
        self._admit(words)

    def show_examples(self) -> None:
        """The paper's ten words or, in vectors that lack most of them, ten others that are probably common."""
        words = self._vectors.words
        is_english = (self._finder.rows(PAPER_WORDS) >= 0).mean() >= 0.5
        step = min(1 + len(words) // 20, 100)
        self.show(PAPER_WORDS if is_english else words[len(words) // 20 :: step][:10])

    def show_base(self, base: int) -> None:
        if self.run is None:
            raise NotFoundError("No bases", f"No run was built on “{self.item.name}”. Name one with “run”.")
        labels = StoredLabels(self._workspace, self.run)
        label = labels.base(base)["label"]
        self.show(each["word"] for each in labels.detail(base)["words"])
        self.subject = f"{self.item.name}, base {base} ({label})"

    def add_sentence(self, sentence: str) -> None:
        """Add a sentence's words, which now count as related to each other."""
        places = np.array(self._admit(words_in(sentence)), np.int64)
        self._together[places[:, None], places] = True
        self.sentences.append(sentence)

    def add_neighbours(self, count: int) -> None:
        """Add each word's nearest words that are not yet shown, while there is room."""
        matrix, norms, words = self._vectors.matrix, self._vectors.norms, self._vectors.words
        for row in list(self._places):
            if room := min(count, MAX_SCENE_WORDS - len(self.words)):
                found = nearest(matrix, matrix[row], room + len(self.words), norms)[0].tolist()
                self._admit([words[other] for other in found if other not in self._places][:room])

    def table(self, space: str) -> Table:
        rows: list[Row] = [{"word": word} for word in self.words]
        notes = [f"No vector for {listed(list(self.unknown))}."] if self.unknown else []
        if rows:
            projection = self._project(space)
            for row, point, more in zip(rows, projection.points.tolist(), self._details(), strict=True):
                row |= dict(zip("xyz", point, strict=True)) | more | {"variance": projection.variance}
            notes.append(f"The three axes hold {projection.variance:.0%} of these words' variance.")
        if space == "conceptnet":
            lone = [word for row, word in zip(self._places, self.words, strict=True) if not self._related[row].any()]
            notes += [f"Placed by their own vectors, for want of related words: {listed(lone)}."] if lone else []
        columns = [column for column in _COLUMNS if not rows or column.key in rows[0]]
        title = f"{self.subject}: {SPACES[space]}" if self._enriched else self.subject
        chart = Chart("space", "word", list("xyz"), "label" if self.run else "")
        return Table("scene", title, columns, rows, notes, chart)

    def _admit(self, words: Iterable[str]) -> list[int]:
        """Add words to the scene, and give their places in it."""
        rows = {word: self._finder.row(word) for word in filter(None, map(str.strip, words))}
        new = {row for row in rows.values() if row >= 0 and row not in self._places}
        if len(self.words) + len(new) > MAX_SCENE_WORDS:
            raise SettingError("Too many words", f"A scene holds at most {MAX_SCENE_WORDS} words. Give fewer.")
        for word, row in rows.items():
            if row < 0:
                self.unknown[word] = None
            elif row not in self._places:
                self._places[row] = len(self.words)
                self.words.append(word)
        return [self._places[row] for row in rows.values() if row >= 0]

    def _project(self, space: str) -> Projection:
        """Points first line up with the original space, and from then on with where they were."""
        vectors, last = self._vectors_in(space), self._projections.get(space)
        if last and len(last.points) > 1:
            # The view may draw back to fit new words, but never zooms in again.
            self._projections[space] = Projection.of(vectors, last.points, last.scale)
        else:
            like = None if space == "original" else self._project("original").points
            self._projections[space] = Projection.of(vectors, like)
        return self._projections[space]

    def _vectors_in(self, space: str) -> Floats:
        rows, enriched = list(self._places), self._enriched
        vectors = unit_rows((enriched.before if enriched and space != "enriched" else self._vectors).matrix[rows])
        if enriched and space == "conceptnet":
            self._find_related(enriched, [row for row in rows if row not in self._related])
            related = unit_rows(np.stack([self._related[row] for row in rows]))
            vectors = np.where(related.any(axis=1, keepdims=True), related, vectors)
        return vectors if space == "original" else drawn_together(vectors, self._together[: len(rows), : len(rows)])

    def _find_related(self, enriched: Enriched, rows: list[int]) -> None:
        words, knowledge = self._vectors.words, enriched.knowledge
        ids = knowledge.find_words([words[row] for row in rows], self._language)
        related = related_to(ids, knowledge, self._language, self._finder.row, len(words))
        self._related |= dict(zip(rows, related @ enriched.before.matrix, strict=True))

    def _details(self) -> list[Row]:
        rows = np.array(list(self._places))
        details: list[Row] = [{} for _ in rows]
        if self._movement:
            details = [{"moved": angle} for angle in self._movement.degrees(rows).tolist()]
        if self.run:
            bases = BaseRows(self._workspace, self.run)
            for detail, row in zip(details, rows.tolist(), strict=True):
                base = self._strongest_base(self._vectors.words[row])
                record = {} if base is None else bases[base]
                detail |= {"base": base, "label": record.get("shown_label"), "grade": record.get("grade")}
                detail["run"] = self.run.name
        return details

    def _strongest_base(self, word: str) -> int | None:
        run, finder = self._coded
        if (row := finder.row(word)) < 0:
            return None
        active = slice(*run.codes.indptr[row : row + 2])
        return int(run.codes.indices[active][run.codes.data[active].argmax()]) if active.stop > active.start else None

    @cached_property
    def _coded(self) -> tuple[Run, WordFinder]:
        assert self.run is not None
        run = Run(self._workspace, self.run)
        return run, self._finder if run.words == self._vectors.words else WordFinder(run.words, self._language)

    @cached_property
    def _movement(self) -> Movement | None:
        return Movement(self._enriched.before.matrix, self._enriched.after.matrix) if self._enriched else None


def scene_table(workspace: Workspace, settings: SceneSettings, progress: Progress) -> list[Table]:
    scene = Scene(workspace, *_subjects(workspace, settings))
    if settings.space and settings.space not in scene.spaces:
        message = f"“{scene.item.name}” was not made by “enrich”, so it has only the original space."
        raise InputError("Not enriched", message)
    sentences = [each.strip() for each in _SENTENCE_END.split(settings.sentences) if each.strip()]
    if settings.base is not None:
        scene.show_base(settings.base)
    elif settings.words or sentences:
        scene.show(settings.words)
    else:
        scene.show_examples()
    for sentence in sentences:
        scene.add_sentence(sentence)
    if not scene.words:
        raise NotFoundError("Unknown words", f"“{scene.item.name}” has a vector for none of those. Give other words.")
    scene.add_neighbours(settings.neighbours)
    return [scene.table(settings.space or scene.spaces[-1])]


def _newest_run_on(item: VectorItem, runs: list[RunItem]) -> RunItem | None:
    """Or else on the vectors that these were made from."""
    sources = (item.id, item.inputs.get("vectors", item.id))
    return next((run for source in sources for run in reversed(runs) if run.inputs.get("vectors") == source), None)


def _subjects(workspace: Workspace, settings: SceneSettings) -> tuple[VectorItem, RunItem | None]:
    run = workspace.item(RunItem, settings.run) if settings.run else None
    if settings.vectors:
        return workspace.item(VectorItem, settings.vectors), run
    if not (item := run and workspace.input_of(run, VectorItem)):
        raise InputError("No dense vectors", f"“{settings.run}” was imported as finished codes. Name the vectors too.")
    return item, run
