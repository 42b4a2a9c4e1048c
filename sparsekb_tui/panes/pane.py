"""What every pane has, and how panes send the user to each other."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from textual.message import Message

from engine.store.items import VectorItem
from sparsekb_tui.session import Session
from sparsekb_tui.widgets.box import Box
from sparsekb_tui.widgets.sheet import Sheet


@dataclass
class Visit(Message):
    """Show a pane, handing it a request of the kind that its `arrive` takes."""

    pane: str
    request: object = None


class Place(NamedTuple):
    """A base, word or concept of a run, and the pane that the user came from."""

    run_id: str
    kind: str
    key: str
    origin: str


class WordGroup(NamedTuple):
    """Words to find the paths among, and the pane that the user came from."""

    kb_id: str
    words: list[str]
    language: str
    title: str
    origin: str


class BaseScene(NamedTuple):
    """A base whose top words to show in three dimensions, and the pane that the user came from."""

    run_id: str
    base: int
    origin: str


class Asking(NamedTuple):
    """A question of the Ask pane. With values, its form opens even if it has been answered."""

    command: str
    values: Mapping[str, Any] | None = None


class Pane(Box):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session

    @property
    def is_wide(self) -> bool:
        return self.screen.has_class("wide")

    def arrive(self, request: object) -> None:
        """The pane has come on show. The focus goes to a table, never a field, so that digits still switch panes."""
        self.query(Sheet).first().take_focus()
        self.reload()

    def reload(self) -> None:
        """Show the workspace as it is now."""
        raise NotImplementedError

    def say_there_is_no_run(self, sheet: Sheet) -> None:
        step = (
            "Press 2, then n, to build one." if self.session.of_kind(VectorItem) else "Press 1 to get some data first."
        )
        sheet.say("No run yet", "A run is a dictionary with its codes and labels.", step)
