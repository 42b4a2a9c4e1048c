"""A pane in which some base is at hand: starring it, annotating it, and the paths among its words."""

from typing import ClassVar

from textual.binding import Binding, BindingType

from engine.core.tables import Row
from engine.operations.runs.settings import NoteSettings
from engine.store.items import RunItem
from sparsekb_tui.dialogs.operation import ask
from sparsekb_tui.panes.pane import Pane, Visit, WordGroup


class BasePane(Pane):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("asterisk", "star", "Star", tooltip="Star this base, or take the star away"),
        Binding("a", "annotate", "Note", tooltip="Give this base your own label or a note"),
        Binding("p", "paths", "Paths", tooltip="Show the path lengths among this base's top words"),
    ]

    def base_at_hand(self) -> tuple[RunItem, Row] | None:
        """Its run, and its row of the bases table."""
        raise NotImplementedError

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in ("star", "annotate", "paths") or self.base_at_hand() is not None

    def action_star(self) -> None:
        if at_hand := self.base_at_hand():
            run, row = at_hand
            settings = NoteSettings(run=run.name, base=row["base"], star=not row["starred"])
            self.session.perform("note", settings, lambda _: self.reload())

    def action_annotate(self) -> None:
        if at_hand := self.base_at_hand():
            run, row = at_hand
            values = {"run": run.name, "base": row["base"], "label": row["own_label"], "note": row["note"]}
            ask(self.session, "note", values, lambda _: self.reload(), hidden=("run", "base", "star"))

    def action_paths(self) -> None:
        if at_hand := self.base_at_hand():
            run, row = at_hand
            group = WordGroup(
                run.inputs["kb"], row["words"], run.settings["language"], f"Base {row['base']}", type(self).__name__
            )
            self.post_message(Visit("Paths", group))
