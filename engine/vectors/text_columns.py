"""The other columns of a table of texts, which are kept beside the texts' rows."""

import json
import re
from array import array
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from engine.core.arrays import Floats, Ints, damaged, map_array
from engine.core.errors import NotFoundError
from engine.core.text import did_you_mean, listed
from engine.files.cells import NO_NUMBER, heading_key, is_number, number_in

COLUMNS_FILE = "columns.json"
CELLS_FILE = "column-cells.npy"
TEXT_ROWS_FILE = "text-rows.npy"
COLUMN_FILES = (COLUMNS_FILE, CELLS_FILE, TEXT_ROWS_FILE)

# A table may also hold each text's embedding, or a second long text. Neither sorts texts into classes.
MAX_COLUMNS, MAX_CELL = 50, 100
# A column with more numbers than this is shown in so many ranges.
MOST_NUMBERS, RANGES = 12, 5
# Under these headings, numbers only name classes.
_OF_CLASSES = re.compile(r".*(label|class|category|cluster|genre|group|intent|topic|type)(id|idx|index)?|id")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")

# A row of a table, by heading.
Cells = Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class TextColumn:
    name: str
    values: list[str]
    # For each text, the place of its cell in `values`, or -1 if that is blank.
    cells: Ints

    @property
    def first_text(self) -> str | None:
        """The first value that is neither surely a number nor a sign of a missing one."""
        texts = (value for value in self.values if not (is_number(value) or NO_NUMBER.fullmatch(value)))
        # Unless another value shows that commas are decimal, 2,500 may be two and a half or thousands.
        with_commas = [value for value in self.values if "," in value]
        return next(chain(texts, with_commas if all(map(_THOUSANDS.fullmatch, with_commas)) else ()), None)

    @cached_property
    def numbers(self) -> Floats | None:
        """Each text's number, or NaN where that is missing. None if some cell holds anything else."""
        if self.first_text:
            return None
        numbers = np.array([*map(number_in, self.values), None], float)
        return np.where(np.isfinite(numbers), numbers, np.nan)[self.cells]

    @cached_property
    def is_numeric(self) -> bool:
        """Whether it seems to measure something, as stars do. Two numbers are two classes."""
        if self.numbers is None or _OF_CLASSES.fullmatch(heading_key(self.name)):
            return False
        return len(np.unique(self.numbers[~np.isnan(self.numbers)])) > 2

    def groups(self, as_amounts: bool) -> tuple[list[str], Ints]:
        """Its values, or its numbers in order and perhaps in ranges; and each text's place among those, or -1."""
        if not as_amounts or (numbers := self.numbers) is None:
            return self.values, self.cells
        known = np.sort(numbers[~np.isnan(numbers)])
        if len(lows := np.unique(known)) > MOST_NUMBERS:
            lows = np.unique(known[np.arange(RANGES) * len(known) // RANGES])
        highs = known[np.r_[known.searchsorted(lows[1:]), 0] - 1]
        # The fewest digits that tell the ends apart.
        ends = {*lows, *highs}
        digits = next(count for count in range(4, 18) if len({f"{end:.{count}g}" for end in ends}) == len(ends))
        shown = {end: f"{end:.0f}" if 10**digits <= abs(end) < 1e15 else f"{end:.{digits}g}" for end in ends}
        names = [shown[low] + f" to {shown[high]}" * bool(high > low) for low, high in zip(lows, highs, strict=True)]
        return names, np.where(np.isnan(numbers), -1, lows.searchsorted(numbers, "right") - 1)


class TextColumns:
    """A text is a row of the user's table. It has one or more rows of the matrix, which follow each other."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @cached_property
    def all(self) -> list[TextColumn]:
        """Empty where the texts came from no table, or it had no other column."""
        if not (path := self._folder / COLUMNS_FILE).exists():
            return []
        try:
            values = json.loads(path.read_text("utf-8"))
        except ValueError as error:
            raise damaged(path) from error
        return list(map(TextColumn, values, values.values(), map_array(self._folder / CELLS_FILE)))

    @cached_property
    def bounds(self) -> Ints:
        """The first row of each text, and then the number of rows."""
        return map_array(self._folder / TEXT_ROWS_FILE)

    def texts_of(self, rows: Ints) -> Ints:
        return self.bounds.searchsorted(rows, "right") - 1

    def require(self) -> None:
        if not self.all:
            advice = "Run “vectors extract” on a table with a column beside its texts, and build on those vectors."
            raise NotFoundError("No columns", f"No columns were kept with the rows of this run. {advice}")

    def named(self, name: str) -> TextColumn:
        """By its heading, whatever the case and punctuation."""
        self.require()
        exact, names = [each for each in self.all if each.name == name], [each.name for each in self.all]
        if found := exact or [each for each in self.all if heading_key(each.name) == (heading_key(name) or None)]:
            return found[0]
        guess = did_you_mean(get_close_matches(name, names, 1))
        raise NotFoundError("No such column", f"The texts have no column “{name}”, only {listed(names)}.{guess}")


class ColumnWriter:
    def __init__(self) -> None:
        self._bounds = array("q", [0])
        # For each column, the place and first spelling of each value, by that value in lower case.
        self._values: dict[str, dict[str, tuple[int, str]]] = {}
        self._cells: dict[str, array[int]] = {}
        self._has_left_out = False

    @property
    def names(self) -> list[str]:
        return [name for name, values in self._values.items() if values]

    def add(self, cells: Cells, rows: int, goes_on: bool = False) -> None:
        """So many more rows: those of a new text, or more of the last."""
        if goes_on:
            self._bounds[-1] += rows
            return
        for name, cell in cells.items():
            if len(self._values) == MAX_COLUMNS and name not in self._values:
                self._has_left_out = True
                continue
            values = self._values.setdefault(name, {})
            if value := _as_value(cell):
                # “Spam” is “spam”, but the marks “A” and “a” may well differ.
                key = value.casefold() if value[1:] else value
                self._filled(name).append(values.setdefault(key, (len(values), value))[0])
        self._bounds.append(self._bounds[-1] + rows)

    def _filled(self, name: str) -> "array[int]":
        """A column's cells, with blanks for the texts that had none. Files of one folder may differ in columns."""
        cells = self._cells.setdefault(name, array("i"))
        cells.extend([-1] * (len(self._bounds) - 1 - len(cells)))
        return cells

    def save(self, folder: Path) -> list[str]:
        """Write the columns that hold anything, and return notes that name them."""
        if not self.names:
            return []
        values = {name: [value for _, value in self._values[name].values()] for name in self.names}
        (folder / COLUMNS_FILE).write_text(json.dumps(values), "utf-8")
        np.save(folder / CELLS_FILE, np.array(list(map(self._filled, values)), np.int32))
        np.save(folder / TEXT_ROWS_FILE, np.asarray(self._bounds))
        names = listed([f"“{name}”" for name in self.names], 5)
        limit = f" Only the first {MAX_COLUMNS} are kept." * self._has_left_out
        return [f"Kept the column{'s' * (len(values) > 1)} {names} with the texts.{limit}"]


def _as_value(cell: Any) -> str:
    """The same text whichever format the table had. A data frame with a gap makes 5.0 of 5."""
    text = ", ".join(map(str, cell[:MAX_CELL])) if isinstance(cell, list) else "" if cell is None else str(cell)
    text = " ".join(text[: 2 * MAX_CELL].encode(errors="replace").decode().split())[:MAX_CELL]
    return text[:-2] if text.endswith(".0") and text[:-2].lstrip("-").isdecimal() else text
