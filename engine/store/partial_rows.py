"""The rows of an extraction that is under way. They lie outside any draft, so that they outlive a killed job."""

import hashlib
import json
import os
import shutil
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from engine.core.arrays import Floats
from engine.files.array_files import check_room

FOLDER = "extracting"
KEPT_DAYS = 7


class PartialRows:
    """Sets × rows × dimensions, as a file for each set. Only the same `recipe`, under the same name, resumes them."""

    def __init__(self, workspace_folder: Path, name: str, recipe: Any, shape: tuple[int, int, int]) -> None:
        self._folder = workspace_folder / FOLDER / f"{_digest(name)}-{_digest([recipe, shape])}"
        self._count_file, self._row_bytes = self._folder / "rows-done", 4 * shape[2]
        self._paths, self._rows = [self._folder / f"{number}.npy" for number in range(shape[0])], shape[1]
        for other in self._folder.parent.glob("*"):
            is_abandoned = time.time() - other.stat().st_mtime > KEPT_DAYS * 86_400
            if other != self._folder and (is_abandoned or other.name.startswith(_digest(name))):
                shutil.rmtree(other, ignore_errors=True)
        self.done = 0
        with suppress(OSError, ValueError):
            self.done = int(self._count_file.read_text()) if all(map(Path.exists, self._paths)) else 0
        advice = "Free some, or keep fewer rows with “per-word” or “limit”."
        check_room(workspace_folder, shape[0] * (shape[1] - self.done) * self._row_bytes, advice)
        if not self.done:
            self._folder.mkdir(parents=True, exist_ok=True)
            for path in self._paths:
                np.lib.format.open_memmap(path, "w+", np.float32, shape[1:])

    def append(self, sets: Floats) -> None:
        # Not through a map, which answers a full disk by killing the process.
        for path, rows in zip(self._paths, sets, strict=True):
            with path.open("r+b") as file:
                file.seek((self.done - self._rows) * self._row_bytes, os.SEEK_END)
                file.write(rows.data)
                file.flush()
                os.fsync(file.fileno())
        self.done += sets.shape[1]
        (new := self._folder / "new").write_text(str(self.done))
        new.replace(self._count_file)

    def give(self, number: int, target: Path) -> None:
        """Put a finished set in its item. A link keeps it here too, in case the item is never finished."""
        try:
            target.hardlink_to(self._paths[number])
        except OSError:
            self._paths[number].replace(target)

    def remove(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]
