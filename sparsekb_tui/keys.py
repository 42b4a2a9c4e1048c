"""Help and the command palette, both made from the bindings that apply now."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from textual.app import SystemCommand
from textual.binding import ActiveBinding
from textual.markup import escape
from textual.screen import Screen
from textual.widgets import Input

from engine.core.tables import Column, Table
from engine.operations.registry import OPERATIONS
from sparsekb_tui.dialogs.operation import ask
from sparsekb_tui.session import Session
from sparsekb_tui.widgets.sheet import Sheet
from sparsekb_tui.widgets.table_view import TableView


def _actions(screen: Screen[Any]) -> list[tuple[ActiveBinding, str]]:
    """Each action that applies, with all of its keys."""
    found: dict[tuple[object, str], tuple[ActiveBinding, list[str]]] = {}
    for active in screen.active_bindings.values():
        if (
            active.binding.description
            and not isinstance(active.node, Input)
            and "copy_text" not in active.binding.action
        ):
            key = screen.app.get_key_display(replace(active.binding, key_display=None))
            found.setdefault((active.node, active.binding.action), (active, []))[1].append(key)
    return [(active, " ".join(keys)) for active, keys in found.values()]


def help_tables(screen: Screen[Any]) -> list[Table]:
    groups: dict[str, list[dict[str, str]]] = {"Here": [], "In any table": [], "Everywhere": []}
    for active, keys in _actions(screen):
        is_table, is_global = (
            isinstance(active.node, Sheet | TableView),
            active.node in (screen.app, screen.app.screen_stack[0]),
        )
        row = {"keys": keys, "does": active.binding.tooltip or active.binding.description}
        groups["In any table" if is_table else "Everywhere" if is_global else "Here"].append(row)
    return [
        Table(title, title, [Column("keys", ""), Column("does", "")], rows) for title, rows in groups.items() if rows
    ]


def palette_commands(session: Session, screen: Screen[Any]) -> Iterator[SystemCommand]:
    for active, keys in _actions(screen):
        binding = active.binding
        if not isinstance(active.node, TableView) and binding.action != "command_palette":
            run = partial(screen.app.run_action, binding.action, active.node)
            yield SystemCommand(binding.tooltip or binding.description, escape(f"Key: {keys}"), run)
    for command, operation in OPERATIONS.items():
        yield SystemCommand(command, operation.summary, partial(ask, session, command))
