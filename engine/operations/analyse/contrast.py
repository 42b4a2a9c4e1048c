"""The `contrast` and `profile` operations."""

import re
from collections.abc import Sequence

import numpy as np

from engine.core.arrays import row_lengths
from engine.core.errors import SettingError
from engine.core.progress import Progress
from engine.core.tables import Chart, Column, Table
from engine.core.text import counted, listed
from engine.evaluation import contrast as permutation_test
from engine.operations.analyse.base_rows import LEVEL, briefly
from engine.operations.analyse.by_column import contrast_by_column
from engine.operations.analyse.settings import ContrastSettings, ProfileSettings
from engine.operations.analyse.texts import Listed, look_up
from engine.operations.explore.cached_run import CachedRun, base_columns, open_run
from engine.operations.explore.stored_detail import WORD
from engine.store.items import RunItem
from engine.store.workspace import Workspace
from engine.vectors.neighbours import highest

LISTED_BASES = 12
PROFILE_BASES = 6
MAX_PROFILE_BASES = 200
HEADING_LENGTH = 24

_COLUMNS = base_columns(
    Column("difference", "Difference", "bar", "Mean coefficient in “words” less that in “against”.", "+.2f"),
    Column(
        "p",
        "p",
        "float",
        "Chance that any base at all parts the sets so far and so cleanly, were the words dealt at random.",
        ".2g",
        lower_is_better=True,
    ),
    Column("used_by", "Used by", help="How many of “words”, and how many of “against”, the base is active in."),
    Column("significant", "significant", "bool", hidden=True),
    *(Column(key, key, "float", hidden=True) for key in ("words_mean", "against_mean")),
)


def two_sets(
    run: CachedRun, words: Sequence[str], against: Sequence[str], fewest: int, progress: Progress
) -> tuple[Listed, Listed]:
    first, second = look_up(run, "words", words, fewest, progress), look_up(run, "against", against, fewest, progress)
    if both := sorted(set(first.names) & set(second.names)):
        raise SettingError("The sets overlap", f"These are in both “words” and “against”: {listed(both)}.")
    return first, second


def contrast(workspace: Workspace, settings: ContrastSettings, progress: Progress) -> list[Table]:
    run = open_run(workspace, workspace.item(RunItem, settings.run))
    table, *others = contrast_by_column(run, settings, progress) if settings.by else [_of_sets(run, settings, progress)]
    if settings.show:
        rows = [row for row in table.rows if row["significant"]] or table.rows
        bases = list(dict.fromkeys(row["base"] for row in rows))[:PROFILE_BASES]
        others.append(_profile(run, look_up(run, "show", settings.show, 1, progress), bases))
    return [table, *others]


def _of_sets(run: CachedRun, settings: ContrastSettings, progress: Progress) -> Table:
    first, second = two_sets(run, settings.words, settings.against, 1, progress)
    parts = first.parts.codes, second.parts.codes
    # An autoencoder's atoms may have any length, and those of imported codes have none.
    lengths, used = np.zeros(run.item.facts.bases), np.union1d(*(each.indices for each in parts))
    lengths[used] = row_lengths(run.dictionary[used])
    lengths[lengths == 0] = 1
    found = permutation_test.contrast(*parts, lengths, settings.permutations, settings.seed)
    difference, significant = found.first_mean - found.second_mean, found.p <= LEVEL
    users = [np.bincount(each.indices, minlength=len(lengths)) for each in parts]
    order, bases = np.lexsort((-np.abs(difference) * lengths[found.bases], ~significant)), run.bases()
    rows = [
        {
            **briefly(bases[(base := found.bases[place])]),
            "difference": float(difference[place]),
            "p": float(found.p[place]),
            "significant": bool(significant[place]),
            "used_by": f"{users[0][base]} : {users[1][base]}",
            "words_mean": float(found.first_mean[place]),
            "against_mean": float(found.second_mean[place]),
        }
        for place in order[: max(settings.top or LISTED_BASES, significant.sum())]
    ]
    chosen = [row["base"] for row in rows if row["significant"]]
    if chosen:
        verdict = f"Significant at {LEVEL:.0%}: {'bases' if chosen[1:] else 'base'} {listed(list(map(str, chosen)))}."
    elif found.least_p > LEVEL:
        verdict = f"With so few {first.noun}s no p can be under {found.least_p:.2g}. Give at least four in each set."
    else:
        verdict = "No base parts the two sets better than chance."
    deals = f"all {found.deals:,}" if found.is_exact else f"{found.deals:,} random"
    method = (
        f"p comes from {deals} deals of the {first.noun}s, and allows for all {len(found.bases):,} bases that they use."
    )
    title = f"Bases of {run.item.name} that part {counted(len(first.names), first.noun)} from {len(second.names):,}"
    notes = dict.fromkeys([verdict, method, *first.notes, *second.notes])
    return Table("contrast", title, _COLUMNS, rows, list(notes))


def profile(workspace: Workspace, settings: ProfileSettings, progress: Progress) -> list[Table]:
    run = open_run(workspace, workspace.item(RunItem, settings.run))
    if len(settings.bases) > MAX_PROFILE_BASES:
        raise SettingError("Too many bases", f"A table has room for {MAX_PROFILE_BASES}. “export” writes them all.")
    words = look_up(run, "words", settings.words, 1, progress)
    bases = list(dict.fromkeys(settings.bases)) or highest(words.parts.codes.sum(axis=0), PROFILE_BASES)
    return [_profile(run, words, [int(base) for base in bases])]


def _heading(base: int, label: str) -> str:
    """With the label's first concept or clause, cut short."""
    name = re.split(" · |: |; ", label)[0]
    return f"{base} {name if len(name) <= HEADING_LENGTH else name[: HEADING_LENGTH - 1] + '…'}"


def _profile(run: CachedRun, words: Listed, bases: list[int]) -> Table:
    labelled = run.bases()
    labels = {base: labelled[base]["shown_label"] for base in bases}
    columns = [
        Column(f"base_{base}", _heading(base, label), "float", f"Coefficient on {label}.", ".2f")
        for base, label in labels.items()
    ]
    keys, values = [column.key for column in columns], words.parts.codes[:, bases].toarray().tolist()
    rows = [{"word": name, **dict(zip(keys, row, strict=True))} for name, row in zip(words.names, values, strict=True)]
    title = f"Words across bases of {run.item.name}"
    return Table(
        "profile", title, [WORD, *columns], rows, [*run.rows.word_notes, *words.notes], Chart("grid", "word", keys)
    )
