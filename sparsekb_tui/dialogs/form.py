"""A form for any settings class."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Input, Static

from engine.core.errors import SettingError, UserError
from engine.core.settings import Option, Settings
from engine.core.tables import Row
from engine.store.items import ITEM_TYPES
from sparsekb_tui.cells import meter, plain
from sparsekb_tui.dialogs.checks import check_option
from sparsekb_tui.dialogs.defaults import suggest_name
from sparsekb_tui.dialogs.dialog import Dialog
from sparsekb_tui.dialogs.fields import WIDEST, Entry, Fields
from sparsekb_tui.dialogs.files import FilePicker
from sparsekb_tui.dialogs.releases import ReleasePicker
from sparsekb_tui.session import BUSY_POLL_SECONDS, Session
from sparsekb_tui.task import Task

_BOOLEANS = {"automatic": None, "no": False, "yes": True}


class Form(Dialog[None]):
    """`submit` is given valid settings and the form, which stays open until it is dismissed or told to `complain`."""

    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "submit", "Go", priority=True),
        Binding("down", "move(1)", "Next field", key_display="↑↓", priority=True),
        Binding("up,shift+tab", "move(-1)", "Previous field", show=False, priority=True),
        Binding("tab", "complete", "Complete a path, or go to the next field", show=False, priority=True),
        Binding("ctrl+o", "browse", "Browse files"),
        Binding("ctrl+r", "releases", "Releases"),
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
        only: Sequence[str] = (),
    ) -> None:
        super().__init__()
        self.session, self.heading, self.settings, self.values, self.submit = session, title, settings, values, submit
        options = sorted(settings.options(), key=lambda option: option.hints.advanced)
        self.options = {option.name: option for option in options if option.name not in hidden}
        if only:
            self.options, folds = {name: self.options[name] for name in only}, False
        # A shortened form is about its first field.
        self._required = {*only[:1], *(name for name, option in self.options.items() if option.is_required)}
        self.entries = {name: self._entry(option, folds) for name, option in self.options.items()}
        self.fields = Fields(title, list(self.entries.values()))
        self._error = Static(classes="error")
        self._suggested_name = ""
        self._first_texts = self._texts()
        self._is_submitting = False
        self._awaited: Task | None = None

    def _entry(self, option: Option, folds: bool) -> Entry:
        hints, text = option.hints, _shown(option, self.values.get(option.name, option.default))
        entry = Entry(option.flag.replace("-", " "), hints.help, text, is_path=hints.is_path)
        entry.is_folded = folds and hints.advanced
        entry.line_joint = hints.separator if option.is_list else "\n" if hints.may_be_empty else " "
        if option.type is bool:
            entry.choices = list(_BOOLEANS)[option.default is not None :]
        elif not option.is_list and (hints.choices or hints.item):
            items = self.session.of_kind(ITEM_TYPES[hints.item]) if hints.item else []
            entry.choices = [*[""] * (option.default is None), *hints.choices, *(item.name for item in items)] or [""]
            entry.placeholder = "none yet" if option.is_required else "not set" if hints.item else "default"
        else:
            between = "commas" if hints.separator == "," else hints.separator
            how = "Ctrl+O browses" if hints.is_path else f"with {between} between" if option.is_list else ""
            how = f"Ctrl+R lists releases; {how}" if option.name == "autoencoder" else how
            when_empty = "automatic" if hints.automatic else "" if option.name in self._required else "optional"
            entry.placeholder = "; ".join(filter(None, (when_empty, how)))
        if entry.choices and text not in entry.choices:
            entry.text = entry.choices[-1]
        return entry

    def _texts(self) -> dict[str, str]:
        return {name: self.fields.text_of(entry) for name, entry in self.entries.items()}

    def content(self) -> ComposeResult:
        yield from (self._error, self.fields)

    def on_mount(self) -> None:
        self._suggest_name()
        self.fields.go_to(next(iter(self._gaps()), self.fields.current))
        if not self._gaps():  # Of several fields, one may still be needed.
            try:
                self._typed_settings()
            except SettingError as error:
                self._go_to_blamed(error)

    def _gaps(self) -> list[Entry]:
        """The fields that must be filled in, and are not."""
        texts = self._texts()
        return [each for name, each in self.entries.items() if name in self._required and not texts[name].strip()]

    def on_resize(self) -> None:
        self.fields.fit()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "releases":
            return self.fields.current is self.entries.get("autoencoder")
        return action != "browse" or self.fields.current.is_path

    def action_move(self, step: int) -> None:
        self.fields.move(step)

    def action_complete(self) -> None:
        editor = self.fields.editor
        typed = editor.value
        if self.fields.current.is_path:
            editor.action_end()
            editor.action_cursor_right()
        if editor.value == typed:
            self.fields.move(1)

    @on(Fields.Changed)
    def _chosen(self, event: Fields.Changed) -> None:
        if event.entry is self.entries.get("preset"):
            chosen = self.settings.presets[event.entry.text]
            for name in {name for preset in self.settings.presets.values() for name in preset} & self.options.keys():
                option = self.options[name]
                self.fields.write(self.entries[name], _shown(option, chosen.get(name, option.default)))
        self._suggest_name()

    @on(Input.Changed)
    def _suggest_name(self) -> None:
        """Follow the other fields until the user types a name."""
        entry, texts = self.entries.get("name"), self._texts()
        if entry and "name" not in self.values and texts["name"] == self._suggested_name:
            self._suggested_name = suggest_name(self.session, texts)
            if texts["name"] != self._suggested_name:
                self.fields.write(entry, self._suggested_name)

    def action_browse(self) -> None:
        def picked(row: Row | None) -> None:
            if row:
                self.fields.write(self.fields.current, row["path"])

        self.app.push_screen(FilePicker(self.fields.editor.value), picked)

    def action_releases(self) -> None:
        def picked(row: Row | None) -> None:
            if row:
                self.fields.write(self.fields.current, row["autoencoder"])

        self.app.push_screen(ReleasePicker(self.session), picked)

    def _value(self, option: Option, text: str) -> Any:
        if option.type is bool:
            return _BOOLEANS[text]
        if option.hints.may_be_empty:
            # Left alone, it leaves alone what is stored, which may have changed since the form opened.
            return option.default if text == self._first_texts[option.name] else text.strip()
        return text.strip() if text.strip() or option.is_list else None if option.is_required else option.default

    def _typed_settings(self) -> Settings:
        typed = {name: self._value(self.options[name], text) for name, text in self._texts().items()}
        return self.settings.from_values({**self.values, **typed})

    def action_submit(self) -> None:
        if self.fields.current is self.fields.fold:
            self.fields.go_to(self.fields.fold)
        elif (gaps := self._gaps()) and self.fields.current not in gaps:
            self.fields.go_to(gaps[0])
        elif not self._is_submitting:
            try:
                if gaps:
                    raise SettingError.about(self.fields.current.label, "needs a value.")
                settings = self._typed_settings()
                for option in self.options.values():
                    check_option(self.session, settings, option)
                self._is_submitting = True
                self.submit(settings, self)
            except UserError as error:
                self.complain(error)

    def follow(self, task: Task) -> None:
        """Show the progress of work that the form is waiting for."""
        self._awaited = task

        def tick() -> None:
            if not task.is_over and self._is_submitting:
                self._say(meter(self.session.snapshot_of(task), 16), is_error=False)
                self.follow(task)

        self.set_timer(BUSY_POLL_SECONDS, tick)

    def on_unmount(self) -> None:
        """Escape gives up a query that has not answered yet."""
        if self._is_submitting and self._awaited:
            self._awaited.is_cancelled = True

    def complain(self, error: UserError) -> None:
        if not self.session.is_open(self):
            return self.session.complain(error)
        self._is_submitting = False
        self._say(f"✗ {error.title}. {error.message}", is_error=True)
        return self._go_to_blamed(error)

    def _go_to_blamed(self, error: UserError) -> None:
        for name, option in self.options.items():
            # Entering the current field again would lose the place of its cursor.
            if option.flag == error.blames and self.entries[name] is not self.fields.current:
                self.fields.go_to(self.entries[name])

    def _say(self, text: str, *, is_error: bool) -> None:
        self._error.update(plain(text))
        self._error.set_class(is_error, "failed").display = True
        self.fields.reserved_lines = 2 + len(text) // (min(WIDEST, self.app.size.width) - 12)
        self.fields.fit()

    def close(self) -> None:
        self.dismiss()
        self._is_submitting = False


def _shown(option: Option, value: Any) -> str:
    if option.type is bool:
        return next(text for text, meaning in _BOOLEANS.items() if meaning is value)
    return option.text(value)
