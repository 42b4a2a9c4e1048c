"""A form for any settings class."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.widget import Widget
from textual.widgets import Collapsible, Input, Label, Static

from engine.core.errors import UserError
from engine.core.settings import Option, Settings
from engine.core.tables import Row
from engine.store.items import ITEM_TYPES
from sparsekb_tui.cells import meter, plain
from sparsekb_tui.dialogs.checks import check_option
from sparsekb_tui.dialogs.defaults import suggest_name
from sparsekb_tui.dialogs.dialog import Dialog
from sparsekb_tui.dialogs.files import FilePicker, PathField, PathSuggester
from sparsekb_tui.session import BUSY_POLL_SECONDS, Session
from sparsekb_tui.task import Task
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
        self._first_texts = {name: control.value for name, control in self.controls.items()}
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
        field = Field(_shown(option, value), "automatic" if is_number else "")
        field.line_joint = "," if option.is_list else "\n" if hints.may_be_empty else " "
        return field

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

    def _value(self, option: Option) -> Any:
        control = self.controls[option.name]
        if option.type is bool:
            return _BOOLEANS[control.value]
        if option.hints.may_be_empty and isinstance(control, Field):
            # Left alone, it leaves alone what is stored, which may have changed since the form opened.
            return option.default if control.value == self._first_texts[option.name] else control.text.strip()
        text = control.value.strip()
        return text if text or option.is_list else None if option.is_required else option.default

    def action_submit(self) -> None:
        if self._is_submitting:
            return
        try:
            typed = {name: self._value(option) for name, option in self.options.items()}
            settings = self.settings.from_values({**self.values, **typed})
            for option in self.options.values():
                check_option(self.session, settings, option)
            self._is_submitting = True
            self.submit(settings, self)
        except UserError as error:
            self.complain(error)

    def follow(self, task: Task) -> None:
        """Show the progress of work that the form is waiting for."""

        def tick() -> None:
            if not task.is_over and self._is_submitting:
                self._say(meter(self.session.snapshot_of(task), 16), is_error=False)
                self.follow(task)

        self.set_timer(BUSY_POLL_SECONDS, tick)

    def complain(self, error: UserError) -> None:
        if self not in self.app.screen_stack:
            return self.session.complain(error)
        self._is_submitting = False
        self._say(f"✗ {error.title}. {error.message}", is_error=True)
        blamed = (name for name, option in self.options.items() if error.message.startswith(f"“{option.flag}”"))
        if name := next(blamed, "name" if "name" in error.title.lower() and "name" in self.options else None):
            for fold in self.query(Collapsible):
                fold.collapsed &= not self.options[name].hints.advanced
            self.controls[name].focus()
        return None

    def _say(self, text: str, *, is_error: bool) -> None:
        self._error.update(plain(text))
        self._error.set_class(is_error, "failed").display = True

    def close(self) -> None:
        if self.is_current and self.app.screen is self:
            self.dismiss()
        self._is_submitting = False


class Fields(VerticalScroll, can_focus=False, inherit_bindings=False):
    """Scrolls with the focus, leaving the arrow keys to the form."""


def _shown(option: Option, value: Any) -> str:
    if option.type is bool:
        return next(text for text, meaning in _BOOLEANS.items() if meaning is value)
    return option.text(value)
