"""How a base's firings divide among the values of the columns that were kept with the texts."""

from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache

import numpy as np

from engine.core.arrays import Floats, Ints
from engine.core.errors import NotFoundError
from engine.core.tables import Column, Row, Table
from engine.core.text import counted, did_you_mean, listed
from engine.operations.explore.cached_run import CachedRun
from engine.vectors.text_columns import MOST_NUMBERS, TextColumn

LISTED_COLUMNS, LISTED_VALUES = 8, 6
BLANK = "(blank)"

_COLUMNS = [
    Column("column", "Column"),
    Column("value", "Value", help="Enter narrows the sentences to this value, and widens them again.", link="value"),
    Column("share", "Share", "bar", "Of the base's firings, the share in texts with this value.", ".0%"),
    Column("expected", "Expected", "float", "Of all rows, the share in texts with this value.", ".1%"),
    Column("firings", "Firings", "int", "Rows with this value on which the base is active."),
    Column("strength", "Strength", "float", "The base's mean activation on those rows.", ".2f"),
]


@dataclass(frozen=True)
class Division:
    """A column as groups of texts: its values, or ranges of its numbers, and last of all its blanks."""

    column: TextColumn
    names: list[str]
    of_text: Ints
    # How many usable rows each group has.
    sizes: Ints


@lru_cache(maxsize=2)
def _divisions(run: CachedRun) -> list[Division]:
    divisions = []
    for column in run.columns.all:
        rows = np.diff(run.rows.usable.searchsorted(run.columns.bounds))
        names, places = column.groups(column.is_numeric)
        places = np.where(places < 0, len(names), places)
        divisions.append(Division(column, [*names, BLANK], places, np.bincount(places, rows, len(names) + 1)))
    return divisions


def firings(run: CachedRun, base: int) -> tuple[Ints, Floats]:
    """The usable rows on which a base is active, and its activations there."""
    codes = run.row_codes
    entries = np.flatnonzero(codes.indices == base)
    rows = codes.indptr.searchsorted(entries, "right") - 1
    is_usable = np.isin(rows, run.rows.usable, kind="table")
    return rows[is_usable], codes.data[entries[is_usable]]


def value_tables(run: CachedRun, base: int, by: str | None) -> list[Table]:
    """The commonest values of each column that has any in common, or every value of the column `by`."""
    wanted = run.columns.named(by) if by else None
    divisions = [each for each in _divisions(run) if each.column is wanted or (not wanted and _is_telling(each))]
    if not divisions:
        return []
    fired, strengths = firings(run, base)
    texts, rows, notes = run.columns.texts_of(fired), list[Row](), []
    if others := [f"“{each.column.name}”" for each in divisions[LISTED_COLUMNS:]]:
        notes.append(f"Set “by” to see the columns {listed(others)}.")
    for division in divisions[:LISTED_COLUMNS]:
        column, groups = division.column, division.of_text[texts]
        counts, sums = (np.bincount(groups, each, len(division.names)) for each in (None, strengths))
        order = np.flatnonzero(division.sizes)
        if not column.is_numeric:
            order = order[np.argsort(-counts[order], kind="stable")]
        if not (wanted or column.is_numeric) and (rest := order[LISTED_VALUES:]).size:
            order, share = order[:LISTED_VALUES], counts[rest].sum() / max(len(fired), 1)
            elsewhere = f"{share:.0%} of the firings are in {counted(len(rest), 'other value')} of “{column.name}”."
            notes += [elsewhere] * bool(share >= 0.005)
        rows += [
            {
                "column": column.name,
                "value": division.names[group],
                "share": float(counts[group] / max(len(fired), 1)),
                "expected": float(division.sizes[group] / division.sizes.sum()),
                "firings": int(counts[group]),
                "strength": float(sums[group] / counts[group]) if counts[group] else None,
            }
            for group in order
        ]
    return [Table("values", "Firings by column", _COLUMNS, rows, notes if len(fired) else ["It is never active."])]


def _is_telling(division: Division) -> bool:
    """Not one value for all the texts, nor one for each, as an id is."""
    return 1 < int(np.count_nonzero(division.sizes)) <= max(len(division.of_text) / 2, MOST_NUMBERS)


def firings_with(run: CachedRun, base: int, typed: str) -> tuple[Ints, Floats, str]:
    """A base's firings in the texts that have a value, given as VALUE or COLUMN=VALUE, and a name for those texts."""
    run.columns.require()
    spelled = [(each, prefix) for each in _divisions(run) for prefix in (f"{each.column.name}=", "")]
    for form in (str, str.casefold):
        found = [
            (division, group)
            for division, prefix in spelled
            for group, name in enumerate(division.names)
            if form(prefix + name) == form(typed) and division.sizes[group]
        ]
        if found:
            break
    names = [f"{division.column.name}={division.names[group]}" for division, group in found]
    if len(found) > 1:
        raise NotFoundError("Value unclear", f"“{typed}” could be {listed(names)}. Give one of these.")
    if not found:
        known = [prefix + name for each, prefix in spelled if bool(prefix) == ("=" in typed) for name in each.names]
        # Amounts go by their ranges, which a typed number does not resemble.
        ranges = [
            prefix + name
            for each, prefix in spelled
            if prefix and typed.startswith(prefix) and each.column.is_numeric
            for name in each.names[:-1]
        ]
        guesses = did_you_mean(ranges or get_close_matches(typed, known[:10_000], 3))
        columns = listed([f"“{each.name}”" for each in run.columns.all])
        raise NotFoundError("No such value", f"No text has “{typed}” in {columns}.{guesses}")
    rows, strengths = firings(run, base)
    has_value = found[0][0].of_text[run.columns.texts_of(rows)] == found[0][1]
    return rows[has_value], strengths[has_value], names[0]
