"""Table cells and progress as text, for both the app and the commands. Users' words are never markup."""

import math
from bisect import bisect_right
from itertools import accumulate

from rich.cells import cell_len
from rich.style import Style
from rich.text import Span, Text

from engine.core.tables import Column, Row, Table
from engine.core.text import printable
from engine.jobs.records import Snapshot

BAR_WIDTH = 8
_STRENGTHS = ("", "underline", "bold underline dark_orange", "bold reverse dark_orange")
_BOLD = Style(bold=True)
_SHADES = ("#000000 on #87ffd7", "#000000 on #5fd7af", "#ffffff on #00875f", "#ffffff on #005f5f")
_SHADED_FROM = (0.05, 0.2, 0.45, 0.7)
_SPARKS = "▁▂▃▄▅▆▇█"


def plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def bar(fraction: float, width: int = BAR_WIDTH, track: str = " ") -> str:
    whole, half = divmod(max(fraction > 0, round(min(1, fraction) * width * 2)), 2)
    return ("━" * whole + "╸" * half).ljust(width, track)


def sparkline(values: list[float], width: int) -> str:
    """The whole series, thinned to fit."""
    count = min(width, len(values))
    shown = [values[round(index * (len(values) - 1) / max(1, count - 1))] for index in range(count)]
    low, high = min(shown, default=0), max(shown, default=0)
    return "".join(_SPARKS[round((value - low) / (high - low or 1) * 7)] for value in shown)


def bar_scales(table: Table) -> dict[str, float]:
    """The value that fills the bar, for each column of bars."""
    keys = [column.key for column in table.columns if column.kind == "bar"]
    return {key: max((abs(row.get(key) or 0) for row in table.rows), default=0) or 1 for key in keys}


def cell(column: Column, row: Row, scales: dict[str, float], bar_style: str | Style = "cyan") -> Text:
    value = row.get(column.key)
    if column.kind == "bar":
        return Text.assemble(column.show(value), " ", (bar(abs(value or 0) / scales[column.key]), bar_style))
    if column.marks:
        return Text().join(plain(text, strength_style(strength)) for text, strength in column.stretches(row))
    if column.shades:
        shade = _SHADES[(value - 1) * len(_SHADES) // column.shades] if value and value <= column.shades else ""
        return plain(f" {column.show(value)} ", shade)
    if column.is_shaded:
        return plain(f" {column.show(value):>4} ", ("dim", *reversed(_SHADES))[bisect_right(_SHADED_FROM, value or 0)])
    if column.bold and value:
        return _with_bold(value, row[column.bold])
    return plain(column.show(value))


def strength_style(strength: float) -> str:
    """Three steps, which differ without colour too."""
    return _STRENGTHS[math.ceil(strength * 3)]


def keeping_mark_in_view(text: Text, column: Column, row: Row, width: int) -> Text:
    """A highlighted cell, less as much of its start as brings its first mark within the width."""
    for start, _, _ in column.highlights(row)[:1]:
        before, spare = printable(row[column.key][:start]), text.cell_len - width
        # Characters may be two cells wide, so they are counted from the mark backwards.
        kept = bisect_right(
            list(accumulate(map(cell_len, reversed(before)))), max(width // 3, cell_len(before) - spare - 1)
        )
        if spare > 0 and kept < len(before):
            return Text("…") + text[len(before) - kept :]
    return text


def _with_bold(members: list[str], bold: list[str]) -> Text:
    shown, spans, start = [printable(member) for member in members], [], 0
    for member, text in zip(members, shown, strict=True):
        if member in bold:
            spans.append(Span(start, start + len(text), _BOLD))
        start += len(text) + 2
    return Text(", ".join(shown), spans=spans)


def duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 90 else f"{seconds / 60:.0f} min"


def meter(snapshot: Snapshot, width: int) -> str:
    """The status, after a bar if the stage's length is known."""
    return ("" if snapshot.fraction is None else f"{bar(snapshot.fraction, width, '┈')} ") + status(snapshot)


def status(snapshot: Snapshot) -> str:
    """Stage, progress, time left and objective on one line."""
    parts = [printable(snapshot.stage)]
    if snapshot.fraction is not None:
        parts.append(f"{snapshot.fraction:.0%}")
    if snapshot.seconds_left is not None:
        parts.append(f"{duration(snapshot.seconds_left)} left")
    if snapshot.objectives:
        parts.append(f"objective {snapshot.objectives[-1]:.4g} {sparkline(snapshot.objectives, 12)}")
    return " · ".join(parts)
