"""The container of panes and dialogs."""

from textual.containers import Container


class Box(Container):
    """A container that its children cover, so that it has nothing to draw."""

    BLANK = True
