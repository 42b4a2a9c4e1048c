"""Choosing a published autoencoder: a release, and then one of its ids."""

from dataclasses import replace
from typing import ClassVar

from textual.binding import Binding, BindingType

from engine.core.errors import UserError
from engine.core.tables import Row, Table
from engine.operations.runs.settings import AutoencodersSettings
from sparsekb_tui.dialogs.dialog import Chooser
from sparsekb_tui.session import Session


class ReleasePicker(Chooser):
    """Answers with a row whose `autoencoder` is what `build` takes."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("backspace", "list()", "All releases")]

    def __init__(self, session: Session) -> None:
        super().__init__(Table("waiting", "Releases", [], [], ["Reading SAELens's catalogue…"]))
        self.session, self._release = session, ""

    def wanted_height(self) -> str:
        return "100%"

    def on_mount(self) -> None:
        self.action_list()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "list" or bool(self._release)

    def pick(self, row: Row) -> None:
        if "release" in row:
            self.action_list(row["release"])
        else:
            self.dismiss(row)

    def action_list(self, release: str = "") -> None:
        def show(tables: list[Table]) -> None:
            if self.session.is_open(self):
                left, self._release = self._release, release
                self.sheet.show([replace(tables[0], notes=[])])
                self.sheet.view.go_to("release", left)
                self.sheet.take_focus()
                self.refresh_bindings()

        def explain(error: UserError) -> None:
            if self.session.is_open(self):
                self.sheet.say(error.title, error.message)

        self.session.perform("autoencoders", AutoencodersSettings(words=(release,) * bool(release)), show, explain)
