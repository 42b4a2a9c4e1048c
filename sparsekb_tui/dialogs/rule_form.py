"""The form for a base's own label on a run with rules, which tries the label as a rule while it is typed."""

import re
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Input

from engine.core.errors import UserError
from engine.core.tables import Table
from engine.operations.rules.settings import MatchSettings
from sparsekb_tui.dialogs.form import Form
from sparsekb_tui.widgets.sheet import Sheet

PAUSE_SECONDS = 0.15
_WORDING = 'Such as: "cat, dog" etc.; weakly animal words; mostly after "the"'
# A title, a header and a blank line.
_TABLE_HEAD = 3


class RuleForm(Form):
    """Given the `fitted` rule, the label starts from that unless it is a rule already."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "submit", "Save", priority=True)]

    def __init__(self, *form: Any, fitted: str = "", **options: Any) -> None:
        super().__init__(*form, **options)
        self.label, self._fitted = self.entries["label"], _typable(fitted)
        self.label.help = _WORDING
        # A rule is there to be changed, so the first key must not replace it.
        self.fields.editor.select_on_focus = not fitted
        self.sheet = Sheet()
        self.sheet.view.can_focus = False
        self._tried: str | None = None
        self._answer: list[Table] = []

    def content(self) -> ComposeResult:
        yield from (*super().content(), self.sheet)

    def on_mount(self) -> None:
        self.sheet.say("Score", "Trying the rule. The first one loads the model's tokens.")
        self._start_from(self.label.text or self._fitted)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return len(self.entries) > 1 if action == "move" else super().check_action(action, parameters)

    def _start_from(self, text: str) -> None:
        self.fields.write(self.label, text)
        if self._fitted:
            self.fields.editor.action_end()
        self._try()

    @on(Input.Changed)
    def _try(self) -> None:
        if (text := self.fields.text_of(self.label).strip()) == self._tried:
            return
        is_first, self._tried = self._tried is None, text
        settings = MatchSettings(run=self.values["run"], bases=(self.values["base"],), rule=text or None)
        work, refused = partial(self.session.answer, "match", settings), partial(self._refused, is_first)
        self.session.fetch(self, work, self._show, refused, group="trial", is_heavy=True, after=PAUSE_SECONDS)

    def _refused(self, is_first: bool, error: UserError) -> None:
        if is_first and self._fitted and (own := self.values["label"]) and error.title == "Not a rule":
            self.fields.heading += f", in place of “{own}”"
            return self._start_from(self._fitted)
        self._answer = []
        return self.sheet.say(error.title, error.message, "", "Enter saves it as your label all the same.")

    def _show(self, tables: list[Table]) -> None:
        """Both kinds of fault share the room that the scores leave."""
        self._answer, (score, *faults) = tables, tables
        self.sheet.show([score], score.title)
        room = self.sheet.size.height - 2 - self.sheet.view.line_count
        most = max(1, room // len(faults) - _TABLE_HEAD)
        cut = [replace(each, rows=each.rows[:most], notes=["None."] * (not each.rows)) for each in faults]
        self.sheet.show([score, *cut], score.title)

    def on_resize(self) -> None:
        self.call_after_refresh(lambda: self._show(self._answer) if self._answer else None)


def _typable(rule: str) -> str:
    """With the quotes of a keyboard, unless it quotes a quote."""
    return re.sub("[“”]", '"', rule) if re.fullmatch(r'(?:[^“”"]|“[^“”"]+”)*', rule) else rule
