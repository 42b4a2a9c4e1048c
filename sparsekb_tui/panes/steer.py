"""The plain and the steered text, side by side as they are written, with keys for the strength."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.widgets import Static

from engine.core.errors import UserError
from engine.core.tables import Table
from engine.operations.effects.settings import VARIANTS, SteerSettings
from sparsekb_tui.cells import cell, meter, plain
from sparsekb_tui.dialogs.defaults import starting_values
from sparsekb_tui.dialogs.form import Form
from sparsekb_tui.panes.page import Page
from sparsekb_tui.session import Session
from sparsekb_tui.task import Task

EXAMPLE = "Last week I"
# What one key multiplies the strength by.
FACTOR = 1.25
_FRAME_SECONDS = 0.04


class SteerPage(Page):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("plus,equals_sign", f"scale({FACTOR})", "Strength", key_display="+ -", tooltip="Steer harder"),
        Binding("minus", f"scale({1 / FACTOR})", "Steer less hard", show=False),
        Binding("o", "scale(-1)", "Opposite", tooltip="Steer away from the bases, or towards them again"),
        Binding("d", "draw", "Draw again", tooltip="Write other texts at the same strength"),
    ]

    def __init__(self, session: Session, command: str) -> None:
        super().__init__(session, command)
        self._texts = {variant: Static(id=variant, classes="framed") for variant in VARIANTS}
        self._writing: Task | None = None
        # What was last asked for, with the strength that it came to.
        self._settings: SteerSettings | None = None

    def compose(self) -> ComposeResult:
        yield Horizontal(*self._texts.values(), id="texts")
        yield self.result

    def action_ask(self, values: Mapping[str, Any] | None = None) -> None:
        earlier = self.values if self.is_answered else {"prompt": EXAMPLE}
        if values and "bases" in values:  # A strength suits only the bases that it was found for.
            earlier = {**earlier, "concept": None, "strength": None}
        filled = {**starting_values(self.session, self.command), **earlier, **(values or {})}
        self.app.push_screen(Form(self.session, self.question, SteerSettings, filled, self._start))

    def _start(self, settings: SteerSettings, form: Form | None = None) -> None:
        """A form stays open, with the progress or what is wrong, until the first piece has been written."""
        shown: Table | None = None

        def show(table: Table) -> None:
            nonlocal form, shown
            if form:
                form.close()
                self.values, self._asked_in, form = settings.record(), self.session.run, None
            if not shown and self._writing is task:
                self._settings = replace(settings, strength=table.rows[VARIANTS.index("steered")]["strength"])
                self.result.sheet.run = settings.run
                self.refresh_bindings()
            self._show_texts(settings.prompt, shown := table)

        def follow() -> None:
            if self._writing is task and not (task.is_over or task.is_cancelled):
                if task.draft and task.draft is not shown:
                    show(task.draft)
                if not form:
                    self.result.say(shown.title if shown else self.question, meter(self.session.snapshot_of(task), 24))
                self.set_timer(_FRAME_SECONDS, follow)

        def answered(tables: list[Table]) -> None:
            show(tables[0])
            self.show(tables)

        if self._writing:
            self._writing.is_cancelled = True
        self._writing = task = self.session.perform(self.command, settings, answered, partial(self._failed, form))
        if form:
            form.follow(task)
        follow()

    def _failed(self, form: Form | None, error: UserError) -> None:
        if form and self.session.is_open(form):
            form.complain(error)
        else:
            self.result.say(error.title, error.message, "Press n to change the question.")

    def _show_texts(self, prompt: str, table: Table) -> None:
        self.add_class("written")
        column = next(column for column in table.columns if column.key == "text")
        for row in table.rows:
            box = self._texts[row["variant"]]
            box.border_title = row["variant"].title() + f" at {row['strength']:g}" * (row["variant"] == "steered")
            box.update(plain("") + plain(prompt.rstrip(" ")[-200:], "dim") + cell(column, row, {}))

    def show(self, tables: list[Table]) -> None:
        """The texts are on show already."""
        first, *rest = tables
        figures = replace(
            first, columns=[replace(each, hidden=each.hidden or each.key == "text") for each in first.columns]
        )
        self.result.sheet.show([figures, *rest], first.title)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in ("scale", "draw") or self._settings is not None

    def _again(self, **changes: Any) -> None:
        assert self._settings
        self._settings = replace(self._settings, **changes)
        self._start(self._settings)

    def action_scale(self, factor: float) -> None:
        if self._settings and self._settings.strength:
            self._again(strength=float(f"{self._settings.strength * factor:.3g}"))
        else:
            self.session.tell("The strength is 0. Press n to type another.")

    def action_draw(self) -> None:
        if self._settings:
            self._again(seed=self._settings.seed + 1)
