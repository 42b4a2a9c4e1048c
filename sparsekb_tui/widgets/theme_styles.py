"""The theme's styles, for widgets that draw their own lines."""

from functools import lru_cache
from typing import ClassVar

from rich.style import Style
from textual.widget import Widget


class ThemeStyles(Widget):
    """Never shown. It holds the theme's styles, as app.tcss gives them."""

    COMPONENT_CLASSES: ClassVar[set[str]] = {
        *("body", "cursor", "strip"),
        *("title", "header", "bar", "faint", "frame", "lit-frame", "key"),
    }

    def __init__(self) -> None:
        self._styles: dict[str, Style] = {}
        # Rises with each change of theme.
        self.version = 0
        super().__init__()

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._styles.clear()
        self.version += 1

    def ground(self, name: str) -> Style:
        """With its background."""
        if name not in self._styles:
            self._styles[name] = self.get_component_rich_style(name)
        return self._styles[name]

    def pen(self, name: str) -> Style:
        """To go over any background."""
        return _without_background(self.ground(name))


@lru_cache(64)
def _without_background(style: Style) -> Style:
    return style.without_color + Style(color=style.color)
