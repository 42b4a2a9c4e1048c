"""Words as points in three dimensions: figures 2 to 7 of Nugaliyadde et al."""

import math
import re
from collections.abc import Iterable, Sequence

import numpy as np

from engine.core.arrays import Floats, unit_rows
from engine.core.errors import NotFoundError, SettingError
from engine.core.progress import Progress
from engine.core.tables import Column, Table
from engine.operations.enrich.settings import MAX_SCENE_WORDS, PAPER_WORDS, SPACES, SceneSettings
from engine.store.enriched_vectors import Enriched
from engine.store.items import VectorItem
from engine.store.workspace import Workspace

Point = tuple[float, float, float]

# How far the words that share its sentences draw a word, beside its own vector's weight of 1.
SENTENCE_PULL = 0.8
_WORD = re.compile(r"\w+(?:['’-]\w+)*")
_SENTENCE_END = re.compile(r"(?<=[.?!])\s+|\n")


class Scene:
    """The same words in each of `SPACES`, turned to match one another and scaled into the unit ball."""

    def __init__(self, workspace: Workspace, item: VectorItem) -> None:
        self._enriched = Enriched(workspace, item)
        self.show([])

    def show(self, words: Iterable[str]) -> None:
        """Start afresh with these words, and no sentences."""
        self.unknown: list[str] = []
        self.sentences: list[str] = []
        # The label of each row of vectors, in order of arrival.
        self._labels: dict[int, str] = {}
        self._companies: list[list[int]] = []
        self._related: dict[int, Floats] = {}
        self._points: dict[str, Floats] = {space: np.zeros((0, 3)) for space in SPACES}
        self._scales = dict.fromkeys(SPACES, math.inf)
        self._admit(words)
        self._arrange()

    def add_sentence(self, sentence: str) -> None:
        """Add a sentence's words, which now count as related to each other."""
        self._companies.append(self._admit(_WORD.findall(sentence)))
        self.sentences.append(sentence)
        self._arrange()

    @property
    def words(self) -> list[str]:
        """The words that have points, as first typed."""
        return list(self._labels.values())

    @property
    def unlinked(self) -> list[str]:
        """Words with no related word in the knowledge base. The ConceptNet space uses their own vectors."""
        return [label for row, label in self._labels.items() if not self._related[row].any()]

    def points(self, space: str) -> list[Point]:
        """A point for each of `words`."""
        return [(x, y, z) for x, y, z in self._points[space].tolist()]

    def _admit(self, words: Iterable[str]) -> list[int]:
        """Add words to the scene, and give their places in it."""
        rows = {word: self._enriched.finder.row(word) for word in filter(None, map(str.strip, words))}
        if len((self._labels.keys() | rows.values()) - {-1}) > MAX_SCENE_WORDS:
            raise SettingError("Too many words", f"A scene holds at most {MAX_SCENE_WORDS} words. Give fewer.")
        self.unknown = list(dict.fromkeys([*self.unknown, *(word for word, row in rows.items() if row < 0)]))
        for word, row in rows.items():
            if row >= 0 and row not in self._labels:
                self._labels[row] = word
                self._related[row] = self._enriched.related_sum(row)
        return [place for place, row in enumerate(self._labels) if row in rows.values()]

    def _arrange(self) -> None:
        if not self._labels:
            return
        for space, vectors in self._vectors().items():
            points, before = _project(vectors), self._points[space]
            # Points first line up with the original space, and from then on with where they were.
            points = _turn_towards(points, before if len(before) > 1 else self._points["original"])
            # The view may draw back to fit new words, but never zooms in again.
            if (radius := float(np.linalg.norm(points, axis=1).max())) > 1e-6:
                self._scales[space] = min(self._scales[space], 1 / radius)
                self._points[space] = points * self._scales[space]
            else:
                self._points[space] = np.zeros_like(points)

    def _vectors(self) -> dict[str, Floats]:
        rows = list(self._labels)
        original, enriched = (unit_rows(each.matrix[rows]) for each in (self._enriched.before, self._enriched.after))
        related = unit_rows(np.stack(list(self._related.values())))
        related = np.where(related.any(axis=1, keepdims=True), related, original)
        together = np.zeros((len(rows), len(rows)))
        for places in self._companies:
            together[np.ix_(places, places)] = 1
        np.fill_diagonal(together, 0)
        pull = SENTENCE_PULL * together / np.maximum(together.sum(axis=1, keepdims=True), 1)
        return {
            "original": original,
            "conceptnet": unit_rows(related + pull @ related),
            "enriched": unit_rows(enriched + pull @ enriched),
        }


def turn(points: Sequence[Point], yaw: float, pitch: float) -> list[Point]:
    """(x, y, depth) after turning about the upright axis, then the level one, in radians. Greater depth is nearer."""
    cos_yaw, sin_yaw, cos_pitch, sin_pitch = math.cos(yaw), math.sin(yaw), math.cos(pitch), math.sin(pitch)
    turned = ((x * cos_yaw + z * sin_yaw, y, z * cos_yaw - x * sin_yaw) for x, y, z in points)
    return [(x, y * cos_pitch - z * sin_pitch, y * sin_pitch + z * cos_pitch) for x, y, z in turned]


def split_sentences(text: str) -> list[str]:
    return [sentence.strip() for sentence in _SENTENCE_END.split(text) if sentence.strip()]


def scene_table(workspace: Workspace, settings: SceneSettings, progress: Progress) -> list[Table]:
    scene = Scene(workspace, workspace.item(VectorItem, settings.vectors))
    sentences = split_sentences(settings.sentences)
    scene.show(settings.words or (() if sentences else PAPER_WORDS))
    for sentence in sentences:
        scene.add_sentence(sentence)
    if not scene.words:
        raise NotFoundError("Unknown words", f"“{settings.vectors}” has a vector for none of those. Give other words.")
    columns = [Column("word", "Word"), *(Column(axis, axis, "float") for axis in "xyz")]
    placed = zip(scene.words, scene.points(settings.space), strict=True)
    rows = [{"word": word, "x": x, "y": y, "z": z} for word, (x, y, z) in placed]
    notes = [f"No vector for: {', '.join(scene.unknown)}."] if scene.unknown else []
    if settings.space == "conceptnet" and scene.unlinked:
        notes.append(f"Placed by their own vectors, for want of related words: {', '.join(scene.unlinked)}.")
    return [Table("scene", f"{settings.vectors}: {SPACES[settings.space]}", columns, rows, notes)]


def _project(vectors: Floats) -> Floats:
    """The first three principal components, each with its largest coordinate positive."""
    left, spreads, _ = np.linalg.svd((vectors - vectors.mean(axis=0)).astype(np.float64), full_matrices=False)
    points = (left * spreads)[:, :3]
    points *= np.sign(points[np.abs(points).argmax(axis=0), np.arange(points.shape[1])])
    return np.pad(points, ((0, 0), (0, 3 - points.shape[1])))


def _turn_towards(points: Floats, target: Floats) -> Floats:
    """Rotate or mirror the points so that the first of them lie closest to the target's (orthogonal Procrustes)."""
    # The trace of the identity settles directions that the target leaves open.
    left, _, right = np.linalg.svd(points[: len(target)].T @ target + 1e-6 * np.eye(3))
    turned: Floats = points @ left @ right
    return turned
