"""A pane in which some base is at hand: starring it, annotating it, and the paths among its words."""

from functools import partial
from typing import ClassVar

from textual.binding import Binding, BindingType

from engine.core.progress import Progress
from engine.core.tables import Row, Table
from engine.operations.effects.obstacles import obstacle
from engine.operations.explore.stored_detail import stored_tables
from engine.operations.runs.settings import NoteSettings
from engine.store.items import RunItem, VectorItem
from engine.store.labels import UNMARKED
from engine.store.workspace import Workspace
from sparsekb_tui.dialogs.dialog import Tables
from sparsekb_tui.dialogs.marks import edit_marks
from sparsekb_tui.panes.pane import Asking, BaseScene, Pane, Visit, WordGroup

# A rule is run once its base has been on show for so long.
DWELL_SECONDS = 0.4


def all_words(workspace: Workspace, run: RunItem, row: Row) -> Table:
    from engine.operations.explore.base import more_words  # Loads NumPy.

    return more_words(workspace, run, row["base"], stored_tables(workspace, run, row)[0])


def with_trial(workspace: Workspace, run: RunItem, row: Row, page: list[Table]) -> list[Table]:
    from engine.operations.explore.rule_trial import tried_page  # Loads NumPy.

    return tried_page(workspace, run, row["base"], page, Progress())


class BasePane(Pane):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("asterisk", "star", "Star", tooltip="Star this base, or take the star away"),
        Binding("a", "annotate", "Note", tooltip="Give this base your own label or a note"),
        Binding("E", "edit_rule", "Rule", tooltip="Edit this base's rule as your own, and see its score"),
        Binding("S", "steer", "Steer", tooltip="Steer the model with this base"),
        Binding("p", "paths", "Paths", tooltip="Show the path lengths among this base's top words"),
        Binding("w", "words", "All words", tooltip="List every word that uses this base"),
        Binding("v", "scene", "3-D", tooltip="View this base's top words in three dimensions"),
    ]

    def base_at_hand(self) -> tuple[RunItem, Row] | None:
        """Its run, and its row of the bases table."""
        raise NotImplementedError

    def has_model_to_change(self, run: RunItem) -> bool:
        return not obstacle(run, self.session.input_of(run, VectorItem))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "edit_rule":
            return bool((at_hand := self.base_at_hand()) and at_hand[1]["rule"])
        if action == "steer":
            return bool((at_hand := self.base_at_hand()) and self.has_model_to_change(at_hand[0]))
        return action not in ("star", "annotate", "paths", "words", "scene") or self.base_at_hand() is not None

    def action_star(self) -> None:
        if at_hand := self.base_at_hand():
            run, row = at_hand
            # Noted at once, so that a second press undoes the first even before that has been written.
            marks, base = self.session.marks_of(run), row["base"]
            earlier = marks.get(base, UNMARKED)
            marks[base] = {**earlier, "starred": not earlier["starred"]}
            settings = NoteSettings(run=run.name, base=base, star=marks[base]["starred"])
            self.session.perform("note", settings, lambda _: self.reload())

    def action_annotate(self) -> None:
        if at_hand := self.base_at_hand():
            edit_marks(self.session, *at_hand, self.reload)

    def action_edit_rule(self) -> None:
        if at_hand := self.base_at_hand():
            edit_marks(self.session, *at_hand, self.reload, as_rule=True)

    def action_steer(self) -> None:
        if at_hand := self.base_at_hand():
            self.post_message(Visit("Ask", Asking("steer", {"run": at_hand[0].name, "bases": [at_hand[1]["base"]]})))

    def action_words(self) -> None:
        if at_hand := self.base_at_hand():
            run, row = at_hand

            def show(table: Table) -> None:
                self.app.push_screen(Tables(table.title, [table], run.name))

            work = partial(all_words, self.session.workspace, run, row)
            self.session.fetch(self, work, show, group="dialog", is_heavy=True)

    def action_scene(self) -> None:
        if at_hand := self.base_at_hand():
            self.post_message(Visit("Enrich", BaseScene(at_hand[0].id, at_hand[1]["base"], type(self).__name__)))

    def action_paths(self) -> None:
        if at_hand := self.base_at_hand():
            run, row = at_hand
            group = WordGroup(
                run.inputs["kb"], row["words"], run.settings["language"], f"Base {row['base']}", type(self).__name__
            )
            self.post_message(Visit("Paths", group))
