"""What a model has given so far. It lies outside any draft, so that it outlives a killed job."""

import hashlib
import json
import os
import shutil
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from engine.files.array_files import growing_array

FOLDER = "extracting"
KEPT_DAYS = 7


class PartialArrays:
    """Files that grow together. Only the same `recipe`, under the same name, resumes them."""

    def __init__(self, workspace_folder: Path, name: str, recipe: Any) -> None:
        self.folder = workspace_folder / FOLDER / f"{_digest(name)}-{_digest(recipe)}"
        self._state_file = self.folder / "state.json"
        for other in self.folder.parent.glob("*"):
            is_abandoned = time.time() - other.stat().st_mtime > KEPT_DAYS * 86_400
            if other != self.folder and (is_abandoned or other.name.startswith(_digest(name))):
                shutil.rmtree(other, ignore_errors=True)
        # How many of the text's rows are dealt with, and the length that each file then has.
        self.done, self.lengths = 0, dict[str, int]()
        with suppress(OSError, ValueError):
            done, lengths = json.loads(self._state_file.read_text())
            if all((self.folder / file).exists() for file in lengths):
                self.done, self.lengths = done, lengths

    def append(self, arrays: Mapping[str, NDArray[Any]], done: int) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        # Not through a map, which answers a full disk by killing the process.
        for file, rows in arrays.items():
            length = self.lengths.get(file, 0)
            with growing_array(self.folder / file, rows.dtype, *rows.shape[1:], kept=length) as append:
                append(rows)
            with (self.folder / file).open("r+b") as written:
                os.fsync(written.fileno())
            self.lengths[file] = length + len(rows)
        self.done = done
        (new := self.folder / "new").write_text(json.dumps([done, self.lengths]))
        new.replace(self._state_file)

    def give(self, file: str, target: Path) -> None:
        """Put a finished file in its item. A link keeps it here too, in case the item is never finished."""
        target.unlink(missing_ok=True)
        try:
            target.hardlink_to(self.folder / file)
        except OSError:
            (self.folder / file).replace(target)

    def remove(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]
