"""A form for any settings class."""

import os
from collections.abc import Callable, Collection, Mapping
from typing import Any, ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.widget import Widget
from textual.widgets import Collapsible, Input, Label, Static

from engine.core.errors import NotFoundError, UserError
from engine.core.settings import Option, Settings
from engine.core.tables import Row
from engine.files.official_downloads import DOWNLOADS
from engine.operations.knowledge.settings import STARTER
from engine.operations.vectors.settings import HUB_PREFIX
from engine.store.items import ITEM_TYPES
from sparsekb_tui.cells import plain
from sparsekb_tui.dialogs.dialog import Dialog
from sparsekb_tui.dialogs.files import FilePicker, PathField, PathSuggester
from sparsekb_tui.dialogs.naming import suggest_name
from sparsekb_tui.session import Session
from sparsekb_tui.widgets.field import Choice, Field

_BOOLEANS = {"automatic": None, "no": False, "yes": True}


class Form(Dialog[None]):
    """`submit` is given valid settings and the form, which stays open until it is dismissed or told to `complain`."""

    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "submit", "Go", priority=True),
        Binding("down", "app.focus_next", "Next field", key_display="↑↓", priority=True),
        Binding("up", "app.focus_previous", "Previous field", show=False),
        Binding("ctrl+o", "browse", "Browse files"),
        Binding("escape", "dismiss", "Cancel"),
        # A stray letter must not throw a half-filled form away.
        Binding("q", "ignore", show=False),
    ]

    def __init__(
        self,
        session: Session,
        title: str,
        settings: type[Settings],
        values: Mapping[str, Any],
        submit: Callable[[Any, "Form"], object],
        hidden: Collection[str] = (),
        folds: bool = True,
    ) -> None:
        super().__init__()
        self.session, self.heading, self.settings, self.values, self.submit = session, title, settings, values, submit
        options = sorted(settings.options(), key=lambda option: option.hints.advanced)
        self.options = {option.name: option for option in options if option.name not in hidden}
        self.controls = {name: self._control(option) for name, option in self.options.items()}
        self.folds = folds
        self._error = Static(classes="error")
        self._suggested_name = ""
        self._is_submitting = False

    def _control(self, option: Option) -> Field | Choice:
        hints, value = option.hints, self.values.get(option.name, option.default)
        if option.type is bool:
            return Choice(list(_BOOLEANS)[option.default is not None :], _shown(option, value))
        if not option.is_list and (hints.choices or hints.item):
            names = (
                [item.name for item in self.session.of_kind(ITEM_TYPES[hints.item])] if hints.item else hints.choices
            )
            return Choice([*([""] if option.default is None else []), *names], _shown(option, value))
        is_number = option.type is not str and not option.is_list
        if hints.is_path:
            return PathField(_shown(option, value), "ctrl+o to browse", suggester=PathSuggester())
        return Field(_shown(option, value), "automatic" if is_number else "")

    def _rows(self, advanced: bool) -> list[Widget]:
        rows: list[Widget] = []
        for name, option in self.options.items():
            if (option.hints.advanced and self.folds) == advanced:
                label = Label(option.flag.replace("-", " "), classes="name")
                rows += [
                    Horizontal(label, self.controls[name]),
                    Static(plain(option.hints.help), id=f"help-{name}", classes="help"),
                ]
        return rows

    def content(self) -> ComposeResult:
        with Fields(classes="framed") as fields:
            fields.border_title = plain(self.heading)
            yield from self._rows(advanced=False)
            if rare := self._rows(advanced=True):
                yield Collapsible(*rare, title="More settings")
        yield self._error

    def on_mount(self) -> None:
        self._suggest_name()
        self.focus_next()

    def on_descendant_focus(self) -> None:
        """Scroll far enough to show the field's explanation too."""
        for name, control in self.controls.items():
            if control is self.focused:
                self.query_one(Fields).scroll_to_widget(self.query_one(f"#help-{name}"), animate=False)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "browse":
            return isinstance(self.focused, PathField)
        # On the fold's title, Enter unfolds.
        return action != "submit" or self.focused in (None, *self.controls.values())

    @on(Choice.Changed)
    def _chosen(self, event: Choice.Changed) -> None:
        if event.choice is self.controls.get("preset"):
            chosen = self.settings.presets[event.choice.value]
            for name in {name for preset in self.settings.presets.values() for name in preset} & self.options.keys():
                self.controls[name].value = _shown(self.options[name], chosen.get(name, self.options[name].default))
        self._suggest_name()

    @on(Input.Changed)
    def _typed(self, event: Input.Changed) -> None:
        if event.input is not self.controls.get("name"):
            self._suggest_name()

    def _suggest_name(self) -> None:
        """Follow the other fields until the user types a name."""
        field = self.controls.get("name")
        if field and "name" not in self.values and field.value == self._suggested_name:
            typed = {name: control.value for name, control in self.controls.items()}
            field.value = self._suggested_name = suggest_name(self.session, typed)

    def action_browse(self) -> None:
        field = self.focused
        assert isinstance(field, Field)

        def picked(row: Row | None) -> None:
            if row:
                field.value = row["path"]
                self.call_after_refresh(field.action_end)

        self.app.push_screen(FilePicker(field.value), picked)

    def action_submit(self) -> None:
        values = dict(self.values)
        for name, option in self.options.items():
            text = self.controls[name].value.strip()
            values[name] = _BOOLEANS[text] if option.type is bool else text
            if not text and not option.is_list and not option.hints.may_be_empty:
                values[name] = None if option.is_required else option.default
        try:
            settings = self.settings.from_values(values)
            self._check_files(settings)
        except UserError as error:
            return self.complain(error)
        if not self._is_submitting:
            self._is_submitting = True
            self.submit(settings, self)
        return None

    def _check_files(self, settings: Settings) -> None:
        """Catch a mistyped path here, while it can still be corrected."""
        is_zipped = getattr(settings, "source", "").lower().endswith(".zip")  # Then a word list may be a member.
        for name, option in self.options.items():
            if option.hints.is_path and not option.hints.is_output and (value := getattr(settings, name)):
                for path in value if option.is_list else [value]:
                    is_named = path.lower() in (*DOWNLOADS, STARTER) or path.startswith(HUB_PREFIX)
                    if not (is_named or os.path.exists(path) or (name == "words" and is_zipped)):  # noqa: PTH110
                        raise NotFoundError("No such file", f"{path} does not exist. Ctrl+O browses.")

    def complain(self, error: UserError) -> None:
        self._is_submitting = False
        self._error.update(plain(f"✗ {error.title}. {error.message}"))
        self._error.display = True

    def close(self) -> None:
        if self.is_current:
            self.dismiss()


class Fields(VerticalScroll, can_focus=False, inherit_bindings=False):
    """Scrolls with the focus, leaving the arrow keys to the form."""


def _shown(option: Option, value: Any) -> str:
    if option.type is bool:
        return next(text for text, meaning in _BOOLEANS.items() if meaning is value)
    return option.text(value)
