"""Help and the command palette, both made from the bindings that apply now."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from textual.binding import ActiveBinding
from textual.screen import Screen
from textual.widgets import Input

from engine.core.tables import Column, Table
from engine.operations.evaluate.settings import TABLES
from engine.operations.registry import OPERATIONS
from sparsekb_tui.dialogs.operation import ask
from sparsekb_tui.dialogs.palette import PURPOSES, Action
from sparsekb_tui.panes.layout import QUESTIONS
from sparsekb_tui.panes.pane import Asking, Visit
from sparsekb_tui.session import Session
from sparsekb_tui.widgets.sheet import Sheet
from sparsekb_tui.widgets.table_view import TableView

_TERMS = {
    "vectors": "A row of numbers for each word, or each use of a word",
    "graph, kb": "A knowledge base: words joined by edges, as dog IsA animal",
    "base": "A direction that a few words use: a feature, or latent",
    "code": "How strongly a word uses each base",
    "run": "A dictionary of bases, with their codes and labels",
    "label": "Concepts of the graph that a base's top words share",
    "rule": "When a base fires in a text; E on a base edits it",
    "strong": "Of a label: better than random directions earn",
    "weak": "Of a label: it fits some top words, but may be chance",
    "MAP": "How many top words are linked to the label, from 0 to 1",
}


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
    groups: dict[str, list[dict[str, str]]] = {"Here": [], "Everywhere": [], "In any table": []}
    for active, keys in _actions(screen):
        is_table, is_global = (
            isinstance(active.node, Sheet | TableView),
            active.node in (screen.app, screen.app.screen_stack[0]),
        )
        row = {"keys": keys, "does": active.binding.tooltip or active.binding.description}
        groups["In any table" if is_table else "Everywhere" if is_global else "Here"].append(row)
    groups["Terms"] = [{"keys": term, "does": meaning} for term, meaning in _TERMS.items()]
    columns = [Column("keys", ""), Column("does", "")]
    return [Table(title, title, columns, rows) for title, rows in groups.items() if rows]


def palette_actions(session: Session, screen: Screen[Any]) -> Iterator[Action]:
    """The keys that apply now, a table's last; then every command; then the Evaluation pane's tables."""
    app = screen.app
    for active, keys in sorted(_actions(screen), key=lambda action: isinstance(action[0].node, Sheet)):
        binding = active.binding
        if not isinstance(active.node, TableView) and active.node is not screen and binding.action != "palette":
            run = partial(app.run_action, binding.action, active.node)
            yield Action(binding.tooltip or binding.description, keys, run, binding.description)
    for command, operation in OPERATIONS.items():
        purposes = f"{PURPOSES.get(command, '')} {QUESTIONS[command].text if command in QUESTIONS else ''}"
        visit = partial(app.post_message, Visit("Ask", Asking(command, {})))
        start = visit if command in QUESTIONS else partial(ask, session, command)
        yield Action(operation.summary.rstrip("."), command, start, purposes)
    for key, kind in TABLES.items():
        yield Action(f"Evaluation: {kind.title}", "6 t", partial(app.post_message, Visit("Evaluation", key)), key)
