"""Asking for an operation's settings, then running it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from engine.core.settings import Settings, Writing, setting
from engine.core.tables import Column, Row, Table
from engine.core.text import counted
from engine.files.table_formats import write_tables
from engine.operations.registry import OPERATIONS
from engine.store.items import ITEM_TYPES
from sparsekb_tui.dialogs.dialog import Chooser, Tables
from sparsekb_tui.dialogs.form import Form
from sparsekb_tui.session import Done, Session


def ask(
    session: Session,
    command: str,
    values: Mapping[str, Any] | None = None,
    done: Done | None = None,
    hidden: Collection[str] = (),
) -> None:
    """Open the operation's form, filled from the current run. It stays open until the work has been accepted."""
    operation = OPERATIONS[command]
    if not operation.settings.options():
        return session.perform(command, operation.settings(), done or partial(announce, session, command, None))

    def submit(settings: Any, form: Form) -> None:
        def start(chosen: Settings) -> None:
            then = done or partial(announce, session, command, getattr(chosen, "run", None))
            session.perform(command, chosen, then, accepted=form.close, refused=form.complain)

        def picked(row: Row | None) -> None:
            if row:
                start(replace(settings, **row))
            else:
                form.close()

        def choose_member(members: list[str]) -> None:
            if len(members) > 1:
                rows = [{"member": member} for member in members]
                table = Table("members", "Which file of the archive?", [Column("member", "")], rows)
                session.app.push_screen(Chooser(table), picked)
            else:
                start(settings)

        if getattr(settings, "member", "") is None:
            session.fetch(form, partial(_zip_members, settings.source), choose_member, form.complain)
        else:
            start(settings)

    filled = {**_current(session, command, operation.settings), **(values or {})}
    session.app.push_screen(Form(session, operation.summary.rstrip("."), operation.settings, filled, submit, hidden))
    return None


def _zip_members(source: str) -> list[str]:
    from engine.files.source import zip_members

    return zip_members(source)


def _current(session: Session, command: str, settings: type[Settings]) -> dict[str, Any]:
    """What was typed last time if that failed; else the current run, and its data unless newer has been imported."""
    last = session.jobs[-1] if session.jobs else None
    if last and last.command == command and last.state == "failed" and not last.was_cancelled:
        return last.settings
    run = session.run
    since = session.items[session.items.index(run) :] if run else []
    items = (
        {kind: session.input_of(run, ITEM_TYPES[kind]) for kind in ("vectors", "kb")}
        | {item.kind: item for item in since if not item.inputs}
        | {"run": run}
    )
    return {
        option.name: (item.name,) if option.is_list else item.name
        for option in settings.options()
        if (item := items.get(option.hints.item or "")) and (option.is_required or option.name == "run")
    }


def announce(session: Session, command: str, run: str | None, tables: list[Table]) -> None:
    """Show a query's answer. A job ends while the user is elsewhere, so it only says so."""
    if tables and OPERATIONS[command].mode == "query":
        session.app.push_screen(Tables(OPERATIONS[command].summary.rstrip("."), tables, run))
    elif tables and tables[0].key == "files":
        session.tell(f"Wrote {', '.join(row['file'] for row in tables[0].rows)}")
    else:
        session.tell(" ".join([f"Done: {command}.", *(tables[0].notes[:2] if tables else []), "J shows the result."]))


@dataclass(frozen=True, kw_only=True)
class _Destination(Settings):
    file: str = setting("The ending sets the format: .csv .tsv .json .md .tex", is_path=True, is_output=True)


@dataclass(frozen=True, kw_only=True)
class TableExport(Writing, _Destination):
    pass


def export_table(session: Session, table: Table) -> None:
    def submit(settings: TableExport, form: Form) -> None:
        def written(_: None) -> None:
            session.memory["export_suffix"] = Path(settings.file).suffix
            form.close()
            session.tell(f"Wrote {Path(settings.file).absolute()}")

        session.fetch(form, partial(write_tables, [table], settings.file, settings.overwrite), written, form.complain)

    values = {"file": table.key + session.memory.get("export_suffix", ".csv")}
    title = f"Export {counted(len(table.rows), 'row')} of {table.title}"
    session.app.push_screen(Form(session, title, TableExport, values, submit))
