"""Sentences of a run on occurrences: those that a base is active in, and a word's uses by sense."""

from dataclasses import replace

import numpy as np

from engine.coding.examples import BANDS, ROWS_PER_BAND, TOP_ROWS, Examples
from engine.coding.sense_groups import group_by_sense
from engine.core.arrays import Floats, Ints, drawn
from engine.core.tables import Column, Row, Table, mark
from engine.core.text import counted
from engine.operations.explore.cached_run import CachedRun, base_columns, open_run
from engine.operations.explore.column_values import firings_with
from engine.store.items import RunItem
from engine.store.workspace import Workspace
from engine.vectors.neighbours import highest
from engine.vectors.occurrences import Occurrences

# How much of a long sentence is shown on each side of its word.
REACH = 100
EXAMPLES_PER_SENSE = 4
# Marks a sentence that is weaker than the strength from which the label holds.
UNDER = "↓"

SENTENCE = Column(
    "sentence", "Sentence", help="The stronger the base is on a word, the bolder its mark.", marks="marks"
)
_ACTIVATION = Column("activation", "Strength", "float", "The base's activation on the word.", ".2f")
DETAILS = [
    Column("word", "word", hidden=True),
    Column("row", "row", "int", hidden=True),
    Column("marks", "marks", "list", hidden=True),
]


def excerpt(occurrences: Occurrences, row: int, strengths: dict[int, float]) -> Row:
    """A row's sentence, with marks of these strengths on some of its rows."""
    own = occurrences[row]
    text = own.sentence
    first = text.rfind(" ", max(0, own.start - 2 * REACH), max(0, own.start - REACH)) + 1 or max(0, own.start - REACH)
    last = min(len(text), min(own.end, own.start + 2 * REACH) + REACH)
    before, marks = "…" * (first > 0), []
    is_whole = own.spelling == text and " " in text
    for other in () if is_whole else sorted(strengths, key=lambda other: other != row):
        start, end = occurrences.places[1:, other].tolist()
        if first <= start < last and strengths[other] > 0:
            marks.append(mark(start - first + len(before), min(end, last) - first + len(before), strengths[other]))
    shown = before + text[first:last] + "…" * (last < len(text))
    return {"sentence": shown, "marks": marks, "word": own.spelling, "row": row}


def base_sentences(workspace: Workspace, item: RunItem, base: int, only: str | None = None) -> list[Table]:
    """A base's strongest sentences, and a few from each lower band, if its rows have sentences.

    `only` is a value of a column that was kept with the texts.
    """
    run = open_run(workspace, item)
    narrowed = firings_with(run, base, only) if only else None
    if not (occurrences := run.rows.contexts):
        return []
    examples = Examples.load(item.folder)
    peak, stored = float(examples.top_values[base, 0]), (examples.top_rows, examples.band_rows, examples.band_counts)
    top, by_band, counts = (
        _examples_among(*narrowed[:2], peak) if narrowed else (each[base].tolist() for each in stored)
    )
    top = [row for row in top if row >= 0]
    bands = {row: band for band, rows in enumerate(by_band) for row in rows if row >= 0}
    rows = _marked(run, occurrences, base, peak, [*top, *(row for row in bands if row not in top)])
    holds_from = run.bases().base(base)["holds_from"]
    for row in rows:
        row["under"] = UNDER * (holds_from is not None and row["activation"] < holds_from)
    weaker = sorted(rows[len(top) :], key=lambda row: -row["activation"])
    for row in weaker:
        row |= {"band": _band_name(bands[row["row"]]), "band_rows": counts[bands[row["row"]]]}
    usable = len(run.rows.usable)
    share = f"Active on {sum(counts):,} of {counted(usable, 'row')} ({sum(counts) / usable:.2%})."
    if run.example_bases is not None:
        count = counted(int(np.count_nonzero(run.example_bases == base)), "example")
        share = f"Active on {counted(sum(counts), 'piece')} of its {count}. How often it fires elsewhere is unknown."
    if narrowed:
        share = f"{sum(counts):,} of its {counted(int(examples.band_counts[base].sum()), 'firing')} have this value."
    where = f" with {narrowed[2]}" if narrowed else ""
    band_columns = [
        Column("band", "Band", help="Shares of the base's highest activation."),
        SENTENCE,
        Column("band_rows", "Of", "int", "How many rows the band has. Those shown were drawn at random."),
        replace(_ACTIVATION, hidden=True),
    ]
    tables = [
        Table("sentences", f"Top sentences{where}", [_ACTIVATION, SENTENCE, *DETAILS], rows[: len(top)], [share]),
        Table("bands", f"Weaker sentences{where}", [*band_columns, *DETAILS], weaker),
    ]
    return [_with_under(table, holds_from) for table in tables]


def _examples_among(rows: Ints, strengths: Floats, peak: float) -> tuple[list[int], list[list[int]], list[int]]:
    """What a run stores of all a base's firings: the strongest, a few of each band, and the size of each band."""
    bands = (BANDS * (1 - strengths / peak)).astype(int).clip(max=BANDS - 1)
    members = [rows[bands == band] for band in range(BANDS)]
    few = [drawn(each, ROWS_PER_BAND, 0).tolist() for each in members]
    return rows[highest(strengths, TOP_ROWS)].tolist(), few, list(map(len, members))


def _with_under(table: Table, holds_from: float | None) -> Table:
    if not any(row["under"] for row in table.rows):
        return replace(table, columns=[*table.columns, Column("under", "", hidden=True)])
    first, *others = table.columns
    note = f"{UNDER} is under {holds_from:.2f}, so the label need not be true of it."
    return replace(table, columns=[first, Column("under", "", help=note), *others], notes=[*table.notes, note])


def _band_name(band: int) -> str:
    return f"{100 - 100 * (band + 1) // BANDS}–{100 - 100 * band // BANDS}%"


def _marked(run: CachedRun, occurrences: Occurrences, base: int, peak: float, rows: list[int]) -> list[Row]:
    beside = [occurrences.rows_beside(row, REACH // 2) for row in rows]
    wanted = np.array([other for others in beside for other in others], int)
    values = dict(zip(wanted.tolist(), run.row_codes[wanted][:, [base]].toarray()[:, 0].tolist(), strict=True))
    return [
        {"activation": values[row], **excerpt(occurrences, row, {other: values[other] / peak for other in others})}
        for row, others in zip(rows, beside, strict=True)
    ]


def word_senses(run: CachedRun, occurrences: Occurrences, word: int, rows: Ints) -> list[Table]:
    """These uses of a word in groups with like codes, each named by the base that marks it out."""
    bases = run.bases()
    groups, senses, uses = group_by_sense(run.row_codes[rows]), [], []
    for number, group in enumerate(groups, 1):
        candidates = [bases[base] for base in group.bases]
        base = next(
            (each for each in candidates if each["concepts"] or each["rule"] or each["own_label"]), candidates[0]
        )
        senses.append({**base, "sense": number, "uses": len(group.members), "share": len(group.members) / len(rows)})
        for row in rows[group.members[:EXAMPLES_PER_SENSE]].tolist():
            uses.append({"sense": number, **excerpt(occurrences, row, {row: 1})})
    total, left = int(occurrences.counts[word]), len(rows) - sum(len(group.members) for group in groups)
    notes = [
        f"From {len(rows):,} of its {total:,} uses." if total > len(rows) else f"From its {counted(total, 'use')}.",
        *([f"Left out {counted(left, 'use')} that joined no group."] if left else []),
    ]
    sense = Column("sense", "Sense", "int", "A group of uses with like codes. It may differ from a dictionary's sense.")
    columns = [sense, Column("uses", "Uses", "int"), *base_columns(), Column("share", "share", "float", hidden=True)]
    examples = [sense, replace(SENTENCE, help="The uses nearest to the middle of their group."), *DETAILS]
    return [
        Table("senses", f"Senses of “{run.words[word]}”", columns, senses, [" ".join(notes)]),
        Table("uses", "Examples of each sense", examples, uses),
    ]
