"""What the report's script needs of one run. The more bases there are, the less each gets, so the file stays small."""

from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np

from engine.coding.examples import Examples
from engine.core.arrays import Ints
from engine.core.tables import Column, Row, Table
from engine.core.text import printable
from engine.core.threads import blocks
from engine.labels.records import LISTED_WORDS, NO_EXAMPLES
from engine.operations.effects.promoted_tables import verdict
from engine.operations.effects.token_names import token_name
from engine.operations.explore.sentences import SENTENCE, excerpt
from engine.operations.runs.listing import GRADE_RANKS, best_first
from engine.store.labels import StoredLabels
from engine.store.promoted import LOWERED, stored_promoted
from engine.store.run import Run

BASES_PER_WORD = 8
# Each is shared out over the whole report, and comes with the least and the most that one share may be.
_WORDS = (60_000, 10_000, 60_000)
_TOP_WORDS = (320_000, 10, 30)
_SENTENCES = (48_000, 1, 8)
_ROWS_BESIDE = 20


def run_data(run: Run, listing: Table, runs: int) -> dict[str, Any]:
    """Words are places in `words`. Every list of lists has an entry for each base, or for each word."""
    shares, count = runs * len(listing.rows), run.item.facts.bases
    places = {word: row for row, word in enumerate(run.words)}
    top_words = StoredLabels(run.workspace, run.item).top_words(_share(_TOP_WORDS, shares))
    # The words that labels know come first, since not every file is in order of frequency.
    wanted = dict.fromkeys([*run.shown_rows.tolist(), *range(min(len(places), _WORDS[0]))])
    words = {run.words[row]: place for place, row in enumerate(list(wanted)[: _share(_WORDS, runs)])}
    links: dict[str, int] = {"": 0}
    tops: list[list[float]] = [[] for _ in range(count)]
    for base, records in groupby(top_words, itemgetter("base")):
        for each in records:
            link = f"{each['relation']} {each['concept']}" if each["concept"] else ""
            word, link_place = words.setdefault(each["word"], len(words)), links.setdefault(link, len(links))
            tops[base] += word, float(f"{each['coefficient']:.3g}"), link_place
    by_base = {row["base"]: row for row in listing.rows}
    rows = [by_base.get(base, {"base": base, "shown_label": NO_EXAMPLES}) for base in range(count)]
    return {
        "name": run.item.name,
        "columns": [_column(column, rows) for column in listing.visible_columns],
        "order": best_first(by_base, {key: [row.get(key) for row in rows] for key in ("grade", "score", "rule_score")}),
        "rules": [printable(row.get("rule", "")) for row in rows] if any(row.get("rule") for row in rows) else [],
        "holdsFrom": [None if row.get("holds_from") is None else f"{row['holds_from']:.2f}" for row in rows],
        "notes": {str(row["base"]): row["note"] for row in listing.rows if row["note"]},
        "words": list(map(printable, words)),
        "allWords": len(run.words),
        "links": list(map(printable, links)),
        "tops": tops,
        "codes": _strongest_bases(run, np.array([places.get(word, -1) for word in words])),
        "promoted": _promoted(run, rows),
        "sentences": _sentences(run, _share(_SENTENCES, shares)),
    }


def _share(budget: tuple[int, int, int], parts: int) -> int:
    total, least, most = budget
    return min(max(total // parts, least), most)


def _column(column: Column, rows: list[Row]) -> dict[str, Any]:
    """Cells as shown, and what to sort by where that is not their text. The script lists the top words itself."""
    values = [row.get(column.key) for row in rows]
    ranks = None
    if column.is_numeric:
        ranks = [None if value is None else float(f"{value:.6g}") for value in values]
    elif column.key == "grade":
        ranks = [-GRADE_RANKS[value or "none"] for value in values]
    return {
        "key": column.key,
        "title": column.title,
        "help": column.help,
        "isNumeric": column.is_numeric,
        "risesFirst": column.lower_is_better or ranks is None or bool(column.link),
        "cells": None if column.key == "words" else [printable(column.show(value)) for value in values],
        "ranks": ranks,
    }


def _strongest_bases(run: Run, rows: Ints) -> list[list[int]]:
    """For each word: its number of active bases, then the strongest, each with its thousandths of the word's sum."""
    found = []
    for block in blocks(len(rows), 8192):
        codes = run.codes[rows[block]]
        counts = np.diff(codes.indptr)
        words = np.repeat(np.arange(len(counts)), counts)
        # Shares lie between 0 and 1, so one sort orders the words, and the bases within each.
        shares = codes.data / np.bincount(words, codes.data, len(counts))[words]
        order, ranks = np.argsort(2 * words - shares), np.arange(len(words)) - codes.indptr[words]
        is_kept, pairs = ranks < BASES_PER_WORD, np.zeros((len(counts), BASES_PER_WORD, 2), int)
        kept = order[is_kept]
        pairs[words[is_kept], ranks[is_kept]] = np.column_stack([codes.indices[kept], 1000 * shares[kept] + 0.5])
        flat, counts = pairs.reshape(len(counts), -1).tolist(), np.where(rows[block] >= 0, counts, 0)
        found += [[count, *each[: 2 * count]] for count, each in zip(counts.tolist(), flat, strict=True)]
    return found


def _promoted(run: Run, rows: list[Row]) -> dict[str, Any] | None:
    """For each base the verdict, and its raised and then its lowered tokens, as a place in `tokens` and a rise."""
    if not (promoted := stored_promoted(run.item.folder)) or "leads_to" not in rows[0]:
        return None
    shown = np.r_[:LISTED_WORDS, -LOWERED : LISTED_WORDS - LOWERED]
    ids, places = np.unique(promoted.ids[: len(rows), shown], return_inverse=True)
    pairs = np.dstack([places.reshape(len(rows), -1), (100 * promoted.rises[: len(rows), shown]).round()]).astype(int)
    return {
        "tokens": [printable(token_name(promoted.tokens[token])) for token in ids.tolist()],
        "rises": pairs.reshape(len(rows), -1).tolist(),
        "verdicts": [printable(verdict(row)) for row in rows],
    }


def _sentences(run: Run, count: int) -> list[list[list[Any]]] | None:
    """For each base, its strongest sentences, as text and its highlight in percent by turns."""
    if not (occurrences := run.rows.contexts):
        return None
    examples = Examples.load(run.item.folder)
    chosen = [
        (base, row, occurrences.rows_beside(row, _ROWS_BESIDE))
        for base, rows in enumerate(examples.top_rows[:, :count].tolist())
        for row in rows
        if row >= 0
    ]
    found: list[list[list[Any]]] = [[] for _ in examples.top_rows]
    for block in blocks(len(chosen), 2048):
        bases = np.repeat([base for base, _, _ in chosen[block]], [len(beside) for _, _, beside in chosen[block]])
        rows = np.concatenate([beside for _, _, beside in chosen[block]])
        strengths = iter((run.row_codes[rows, bases] / examples.top_values[bases, 0]).tolist())
        for base, row, beside in chosen[block]:
            stretches = SENTENCE.stretches(excerpt(occurrences, row, dict(zip(beside, strengths, strict=False))))
            found[base].append([part for text, level in stretches for part in (printable(text), round(100 * level))])
    return found
