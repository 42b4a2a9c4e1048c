"""The footer: the keys that apply now, as many as fit, with help and quit always last."""

from typing import ClassVar

from rich.text import Text
from textual.binding import ActiveBinding
from textual.widget import Widget

# Actions that give way when the line is full, the highest first.
_LATER = {"rename": 2, "delete": 2, "export": 3, "filter": 4, "sort": 5, "find": 7, "palette": 8}
_LATER |= dict.fromkeys(("options", "published", "report", "history"), 6)


class KeyBar(Widget):
    """Unlike Textual's footer it is a single widget, so a change of focus repaints one line and mounts nothing."""

    COMPONENT_CLASSES: ClassVar[set[str]] = {"key"}

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.refresh())

    def _entry(self, key: str, description: str) -> Text:
        return Text.assemble(" ", (key, self.get_component_rich_style("key", partial=True)), f" {description} ")

    def render(self) -> Text:
        bindings = self.screen.active_bindings
        ending = Text().join(
            self._entry(shown, title)
            for key, shown, title in (("question_mark", "?", "Help"), ("q", "q", "Quit"))
            if key in bindings and bindings[key].binding.description
        )
        line, seen = Text(), set()
        for active in sorted(bindings.values(), key=_importance):
            binding = active.binding
            entry = self._entry(self.app.get_key_display(binding), binding.description)
            if binding.show and binding.action not in seen and len(line) + len(entry) + len(ending) <= self.size.width:
                seen.add(binding.action)
                line += entry
        line.truncate(self.size.width - len(ending), pad=True)
        return line + ending


def _importance(active: ActiveBinding) -> int:
    """Enter and Escape, then what is particular to this pane, then what every table or screen has."""
    if active.binding.key in ("enter", "escape") or active.binding.action == "cancel_job":
        return 0
    return _LATER.get(active.binding.action, 1)
