"""Trying the rule of a base, or its user's own, where failing must cost nothing else."""

from dataclasses import replace

from engine.core.errors import UserError
from engine.core.progress import Progress
from engine.core.tables import Row, Table
from engine.operations.explore.cached_run import CachedRun, open_run
from engine.operations.explore.stored_rule import with_own_score
from engine.operations.rules.sources import typed_rule
from engine.operations.rules.trying import try_rule
from engine.store.items import RunItem
from engine.store.workspace import Workspace

_QUOTES = ('"', "“")


def own_rule_tables(
    workspace: Workspace, item: RunItem, base: int, progress: Progress
) -> tuple[list[Table], list[str]]:
    """The score, misses and wrong places of the user's label if it is a rule; or why not, if it was meant as one."""
    run = open_run(workspace, item)
    row = run.bases()[base]
    if refusal := _refusal(run, row["own_label"]):
        return [], [f"Your label is not run as a rule. {refusal.message}"] * row["own_label"].startswith(_QUOTES)
    return _tried(run, row, row["own_label"], progress)


def tried_page(workspace: Workspace, item: RunItem, base: int, page: list[Table], progress: Progress) -> list[Table]:
    """A base's tables, with the misses and wrong places of the user's rule or else of the fitted one."""
    run = open_run(workspace, item)
    if not (row := run.bases()[base])["rule"]:
        return page
    rule = next(table for table in page if table.key == "rule")
    tried, notes = own_rule_tables(workspace, item, base, progress) if row["own_label"] else ([], [])
    if tried:
        rule, titles = with_own_score(rule, tried[0]), ["Firings that your rule misses", "Where your rule is wrong"]
    else:
        (tried, causes), titles = (
            _tried(run, row, None, progress),
            ["Firings that the rule misses", "Where it is wrong"],
        )
        notes += causes
    rule = replace(rule, notes=[*rule.notes, *dict.fromkeys(notes)])
    faults = [
        replace(table, title=title, notes=table.notes or ["None."] * (not table.rows))
        for table, title in zip(tried[1:], titles, strict=False)
    ]
    # They follow the sentences, and replace those of an earlier trial.
    tables = [rule if table.key == "rule" else table for table in page if table.key not in ("missed", "wrong")]
    end = max(place for place, table in enumerate(tables, 1) if table.key in ("rule", "bands"))
    return [*tables[:end], *faults, *tables[end:]]


def _refusal(run: CachedRun, text: str) -> UserError | None:
    try:
        typed_rule(run, text)
    except UserError as error:
        return error
    return None


def _tried(run: CachedRun, row: Row, text: str | None, progress: Progress) -> tuple[list[Table], list[str]]:
    try:
        return try_rule(run, run.bases().base(row["base"]), text, progress), []
    except UserError as error:
        return [], [f"The rule could not be run. {error.message}"]
