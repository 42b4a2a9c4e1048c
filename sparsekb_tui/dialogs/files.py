"""Finding a file without typing its whole path."""

import os
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.suggester import Suggester

from engine.core.settings import user_path
from engine.core.tables import Column, Row, Table
from sparsekb_tui.dialogs.dialog import Chooser

_COLUMNS = [Column("name", "Name"), Column("megabytes", "MB", "float", format=",.1f")]


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    """What a folder shows: folders first, and nothing hidden."""
    with suppress(OSError), os.scandir(folder) as entries:
        shown = (entry for entry in entries if not entry.name.startswith("."))
        return sorted(shown, key=lambda entry: (not entry.is_dir(), entry.name.lower()))
    return []


def _listing(folder: Path) -> Table:
    rows: list[Row] = [{"name": "../", "path": str(folder.parent)}]
    for entry in _entries(folder):
        with suppress(OSError):
            size = None if entry.is_dir() else entry.stat().st_size / 1e6
            rows.append({"name": entry.name + "/" * entry.is_dir(), "megabytes": size, "path": entry.path})
    return Table("files", str(folder), _COLUMNS, rows)


class FilePicker(Chooser):
    """Answers with a row whose `path` is the file or folder."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("backspace", "up", "Up"),
        Binding("tilde", "home", "Home"),
        Binding("full_stop", "here", "Use this folder"),
    ]

    def __init__(self, typed: str) -> None:
        start = Path(user_path(typed)).absolute()
        self.folder = next(folder for folder in (start, *start.parents) if os.path.isdir(folder))  # noqa: PTH112
        super().__init__(_listing(self.folder))

    def wanted_height(self) -> str:
        return "100%"

    def pick(self, row: Row) -> None:
        if row["name"].endswith("/"):
            self._enter(Path(row["path"]))
        else:
            self.dismiss(row)

    def _enter(self, folder: Path) -> None:
        left, self.folder = self.folder, folder
        self.sheet.show([_listing(folder)])
        self.sheet.view.go_to("path", str(left))
        self.sheet.take_focus()

    def action_up(self) -> None:
        self._enter(self.folder.parent)

    def action_home(self) -> None:
        self._enter(Path.home())

    def action_here(self) -> None:
        self.dismiss({"path": str(self.folder)})


class PathSuggester(Suggester):
    def __init__(self) -> None:
        super().__init__(use_cache=False, case_sensitive=True)

    async def get_suggestion(self, value: str) -> str | None:
        folder, start = os.path.split(value)
        for entry in _entries(Path(user_path(folder))) if start and not os.path.isfile(value) else []:  # noqa: PTH113
            if entry.name.startswith(start) and entry.name.isprintable():
                return value + entry.name.removeprefix(start) + os.sep * entry.is_dir()
        return None
