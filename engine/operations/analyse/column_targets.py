"""What the bases are to predict of a column: each of its classes, or else its numbers."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator
from typing import ClassVar
from unicodedata import normalize

import numpy as np

from engine.core.arrays import Bools, Floats
from engine.core.errors import InputError, SettingError
from engine.core.text import counted, listed
from engine.evaluation import column_bases
from engine.files.cells import share
from engine.operations.analyse.column_texts import ColumnTexts
from engine.operations.explore.cached_run import CachedRun
from engine.vectors.text_columns import TextColumn

MAX_CLASSES = 1_000
# The texts that a class needs in each part.
FEWEST_TEXTS = 2
_LIKE_A_NUMBER = re.compile(r"\W*\d[\d\W]*\w{0,5}")


class Targets(ABC):
    # Whether a base that falls as the target rises is of interest too.
    may_fall: ClassVar[bool]
    score_name: ClassVar[str]

    column: TextColumn
    texts: ColumnTexts
    names: list[str]
    notes: list[str]

    @abstractmethod
    def __iter__(self) -> Iterator[Floats]:
        """For each of `names`, a number for each text."""

    @abstractmethod
    def score(self, predicted: Floats, target: Floats) -> float: ...

    @abstractmethod
    def probe(self, dense: Floats) -> Iterator[Floats]:
        """For each of `names`, what a linear model of every dimension predicts for the reported texts."""

    @abstractmethod
    def describe(self, name: str, sign: int, strengths: Floats, marked: Bools, target: Floats) -> tuple[str, float]:
        """A base's class and its difference, given the reported texts."""

    def amounts(self, texts: Bools) -> str:
        """The range of these texts' numbers, if they have any."""
        return ""


class Classes(Targets):
    may_fall, score_name = False, "Average precision"

    def __init__(self, run: CachedRun, column: TextColumn, seed: int) -> None:
        doubts = _doubts(column)
        if len(column.values) > MAX_CLASSES:
            limit = f"has {len(column.values):,} values, and at most {MAX_CLASSES:,} classes are compared."
            advice = doubts[0] if doubts else "Choose a column whose values repeat."
            raise InputError("Too many classes", f"“{column.name}” {limit} {advice}")
        self.column = column
        self.texts = texts = ColumnTexts.of(run, np.where(column.cells < 0, np.nan, column.cells), seed)
        self._cells = column.cells[texts.numbers]
        counts = np.array([np.bincount(self._cells[part], None, len(column.values)) for part in texts.parts])
        # A class must have texts of others to stand out from.
        is_large = (np.minimum(counts, counts.sum(axis=1, keepdims=True) - counts) >= FEWEST_TEXTS).all(axis=0)
        self._classes = np.flatnonzero(is_large)
        if not (names := [column.values[each] for each in self._classes]):
            found = f"It has {counted(len(column.values), 'value')} in {counted(len(texts.numbers), 'distinct text')}."
            need = f"“{column.name}” needs two classes of about ten texts or more."
            raise InputError("Too few texts", " ".join([need, found, *doubts]))
        small = [f"“{column.values[each]}”" for each in np.flatnonzero(~is_large & counts.any(axis=0))]
        self.names, self.notes = names, [f"These classes have too few texts to test: {listed(small)}."] * bool(small)
        self.notes += doubts

    def __iter__(self) -> Iterator[Floats]:
        return ((self._cells == each).astype(float) for each in self._classes)

    def score(self, predicted: Floats, target: Floats) -> float:
        return column_bases.average_precision(predicted, target)

    def probe(self, dense: Floats) -> Iterator[Floats]:
        choosing, reported = self.texts.parts
        present, classes = np.unique(self._cells[choosing], return_inverse=True)
        odds = column_bases.class_probe(dense[choosing], classes, dense[reported])
        return (each for is_tested, each in zip(np.isin(present, self._classes), odds, strict=True) if is_tested)

    def describe(self, name: str, sign: int, strengths: Floats, marked: Bools, target: Floats) -> tuple[str, float]:
        return name, _difference(strengths, target > 0)


class Numbers(Targets):
    """Ranks stand in for the numbers, so that a few extreme ones do not decide."""

    may_fall, score_name = True, "Rank correlation"

    def __init__(self, run: CachedRun, column: TextColumn, seed: int) -> None:
        if column.numbers is None:
            raise SettingError.about(
                "numeric", f"needs plain numbers, but “{column.name}” holds “{column.first_text}”."
            )
        self.column, self.names = column, [column.name]
        self.texts = texts = ColumnTexts.of(run, column.numbers, seed)
        self._numbers = column.numbers[texts.numbers]
        if any(len(np.unique(self._numbers[part])) < 2 for part in texts.parts):
            raise InputError("Too few texts", f"“{column.name}” needs more texts whose numbers differ.")
        self.notes = [f"Took “{column.name}” for an amount. Turn “numeric” off if its numbers name classes."]

    def __iter__(self) -> Iterator[Floats]:
        # Among the choosing texts, so that nothing of the others reaches the choice.
        yield column_bases.ranks_of(self._numbers, self._numbers[self.texts.parts[0]])

    def score(self, predicted: Floats, target: Floats) -> float:
        return column_bases.rank_correlation(predicted, self._numbers[self.texts.parts[1]])

    def probe(self, dense: Floats) -> Iterator[Floats]:
        choosing, reported = self.texts.parts
        return (column_bases.number_probe(dense[choosing], ranks[choosing], dense[reported]) for ranks in self)

    def describe(self, name: str, sign: int, strengths: Floats, marked: Bools, target: Floats) -> tuple[str, float]:
        return "higher" if sign > 0 else "lower", _difference(self._numbers[self.texts.parts[1]], marked)

    def amounts(self, texts: Bools) -> str:
        return " to ".join(dict.fromkeys(f"{end(self._numbers[texts]):g}" for end in (np.min, np.max)))


def _doubts(column: TextColumn) -> list[str]:
    """Signs that the values are not the classes that the user has in mind."""
    values, doubts = column.values[:MAX_CLASSES], []
    if len(values) > 2 and share(_LIKE_A_NUMBER.fullmatch, values) >= 0.5:
        cause = f"“{column.first_text}” is not a plain number." if column.first_text else "Set “numeric” for amounts."
        doubts.append(f"Took the numbers of “{column.name}” for classes. {cause}")
    keys = Counter(map(_loosely, values))
    if alike := [f"“{value}”" for value in values if keys[_loosely(value)] > 1]:
        doubts.append(f"These are separate classes, as they are spelled differently: {listed(alike)}.")
    return doubts


def _loosely(value: str) -> str:
    return normalize("NFKC", value).casefold().rstrip(".")


def _difference(values: Floats, is_inside: Bools) -> float:
    return float(values[is_inside].mean() - values[~is_inside].mean()) if 0 < is_inside.sum() < len(values) else 0.0
