"""Vectors as a workspace keeps them."""

import json
from functools import cached_property
from pathlib import Path

from engine.core.arrays import Floats, damaged, map_array

MATRIX_FILE = "matrix.npy"
NORMS_FILE = "norms.npy"
WORDS_FILE = "words.json"


def save_words(folder: Path, words: list[str]) -> None:
    # JSON, because a token may hold any character that a line-based file would split on.
    (folder / WORDS_FILE).write_text(json.dumps(words, ensure_ascii=False), encoding="utf-8")


def load_words(folder: Path) -> list[str]:
    try:
        words: list[str] = json.loads((folder / WORDS_FILE).read_bytes())
    except (FileNotFoundError, ValueError) as error:
        raise damaged(folder / WORDS_FILE) from error
    return words


class VectorSet:
    """Distinct words, as their file spelled and ordered them, and a float32 row for each."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @cached_property
    def matrix(self) -> Floats:
        return map_array(self.folder / MATRIX_FILE)

    @cached_property
    def norms(self) -> Floats:
        """The length of each row."""
        return map_array(self.folder / NORMS_FILE)

    @cached_property
    def words(self) -> list[str]:
        return load_words(self.folder)
