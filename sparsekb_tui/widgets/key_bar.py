"""The footer: the keys that apply now, as many as fit, with the palette, help and quit always last."""

from rich.text import Text
from textual.binding import ActiveBinding
from textual.strip import Strip

from sparsekb_tui.widgets.line_widget import LineWidget

_ALWAYS = (("colon", ":", "Actions"), ("question_mark", "?", "Help"), ("q", "q", "Quit"))
_FIRST = ("cancel_job", "scale", "step", "switch", "attribute", "steer")
# Actions that give way when the line is full, the highest first.
_LATER = {"filter": 2, "find": 3, "export": 4, "rename": 5, "delete": 5, "words": 6, "sort": 7}
_LATER |= dict.fromkeys(("options", "published", "report", "history", "paths", "scene"), 8)


class KeyBar(LineWidget):
    """Unlike Textual's footer it is a single widget, so a change of focus repaints one line and mounts nothing."""

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.repaint())

    def draw(self, width: int, height: int) -> list[Strip]:
        bindings = self.screen.active_bindings
        ending = [
            (shown, title) for key, shown, title in _ALWAYS if key in bindings and bindings[key].binding.description
        ]
        entries: dict[str, tuple[str, str]] = {}
        spare = width - sum(map(_width, ending))
        for active in sorted((each for each in bindings.values() if each.binding.show), key=_importance):
            entry = self.app.get_key_display(active.binding), active.binding.description
            if active.binding.action not in entries and _width(entry) <= spare:
                entries[active.binding.action] = entry
                spare -= _width(entry)
        line, key_style = Text(), self.theme_styles.pen("key")
        for number, (key, description) in enumerate([*entries.values(), *ending]):
            line.append(" " * (1 + spare * (number == len(entries)))).append(key, key_style).append(f" {description} ")
        return [self.line(line, width, "strip")]


def _width(entry: tuple[str, str]) -> int:
    return len(entry[0]) + len(entry[1]) + 3


def _importance(active: ActiveBinding) -> int:
    """Enter and Escape, then what is particular to this pane, then what every table or screen has."""
    if active.binding.key in ("enter", "escape") or active.binding.action.startswith(_FIRST):
        return 0
    return _LATER.get(active.binding.action, 1)
