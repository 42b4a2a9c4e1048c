"""Asking for an operation's settings, then running it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from engine.core.errors import CancelledError, UserError
from engine.core.settings import Settings, Writing, setting
from engine.core.tables import Column, Row, Table
from engine.core.text import counted
from engine.files.table_formats import write_tables
from engine.operations.registry import OPERATIONS
from sparsekb_tui.background import Failed
from sparsekb_tui.dialogs.checks import check_new_name, first_step
from sparsekb_tui.dialogs.defaults import starting_values
from sparsekb_tui.dialogs.dialog import Chooser, Tables
from sparsekb_tui.dialogs.form import Form
from sparsekb_tui.session import Done, Session
from sparsekb_tui.task import Task


def ask(
    session: Session,
    command: str,
    values: Mapping[str, Any] | None = None,
    done: Done | None = None,
    hidden: Collection[str] = (),
    *,
    title: str = "",
    only: Sequence[str] = (),
    started: Callable[[Settings, Task], object] = lambda settings, task: None,
    failed: Failed | None = None,
) -> None:
    """Open the operation's form, filled from the current run. It stays open until the work has been accepted.

    If a job then fails before the user has pressed another key, the form comes back with the cause.
    """
    operation = OPERATIONS[command]
    if not operation.settings.options():
        session.perform(command, operation.settings(), done or partial(announce, session, command, None))
        return

    if advice := first_step(session, operation.settings):
        session.tell(advice)
        return

    if command == "note":  # The thread that saves must stay quick. A base's page has the score.
        values, hidden = {**(values or {}), "score": False}, (*hidden, "score")

    def open_form(filled: Mapping[str, Any], error: UserError | None = None) -> None:
        form = Form(
            session, title or operation.summary.rstrip("."), operation.settings, filled, submit, hidden, only=only
        )
        session.app.push_screen(form)
        if error:
            form.call_after_refresh(form.complain, error)

    def submit(settings: Any, form: Form) -> None:
        check_new_name(session, command, settings)

        def start(chosen: Settings) -> None:
            keys_pressed = session.keys_pressed

            def accepted() -> None:
                form.close()
                started(chosen, task)

            def broke(error: UserError) -> None:
                nonlocal keys_pressed
                if failed:
                    failed(error)
                if keys_pressed == session.keys_pressed and error.exit_code not in (1, CancelledError.exit_code):
                    keys_pressed = -1  # Later jobs of its queue fail too.
                    open_form(chosen.record(), error)

            then = done or partial(announce, session, command, getattr(chosen, "run", None))
            task = session.perform(command, chosen, then, broke, accepted=accepted, refused=form.complain)
            form.follow(task)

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

    open_form({**starting_values(session, command), **(values or {})})


def _zip_members(source: str) -> list[str]:
    from engine.files.source import zip_members

    return zip_members(source)


def announce(session: Session, command: str, run: str | None, tables: list[Table]) -> None:
    """Show a query's answer. A job ends while the user is elsewhere, so it only says so."""
    if tables and OPERATIONS[command].mode == "query":
        session.app.push_screen(Tables(OPERATIONS[command].summary.rstrip("."), tables, run))
    elif tables and tables[0].key == "files":
        session.announce(f"Wrote {', '.join(row['file'] for row in tables[0].rows)}", tables)
    else:
        session.announce(f"Done: {command}. J shows the result.", tables)


@dataclass(frozen=True, kw_only=True)
class _Destination(Settings):
    file: str = setting("End it in .csv .tsv .json .md .tex; for a plot, .pdf .svg .png", is_path=True, is_output=True)


@dataclass(frozen=True, kw_only=True)
class TableExport(Writing, _Destination):
    booktabs: bool = setting("For .tex: rule the table with the booktabs package.", False)


def export_table(session: Session, table: Table) -> None:
    def submit(settings: TableExport, form: Form) -> None:
        def written(_: None) -> None:
            session.memory[remembered] = Path(settings.file).suffix
            form.close()
            session.tell(f"Wrote {Path(settings.file).absolute()}")

        chosen = "booktabs" if settings.booktabs and settings.file.lower().endswith(".tex") else None
        write = partial(write_tables, [table], settings.file, settings.overwrite, chosen)
        session.commit(write, written, form.complain)

    remembered, usual = ("plot_suffix", ".pdf") if table.chart else ("export_suffix", ".csv")
    values = {"file": table.key + session.memory.get(remembered, usual)}
    title = f"Export {counted(len(table.rows), 'row')} of {table.title}"
    session.app.push_screen(Form(session, title, TableExport, values, submit))
