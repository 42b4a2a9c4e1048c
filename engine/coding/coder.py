"""What turns rows into sparse codes and back."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import ClassVar, Self

import numpy as np

from engine.coding.transform import Transform
from engine.core.arrays import Floats, Ints, Sparse
from engine.core.blockwise import map_blocks, stack
from engine.core.progress import Progress

BLOCK = 512
SAMPLE_ROWS = 2_000
# By name, since they load numba, which looking at a run does without.
_KINDS = {
    "lasso": "engine.coding.lasso:Lasso",
    "pursuit": "engine.coding.pursuit:Pursuit",
    "selective": "engine.coding.pursuit:SelectivePursuit",
    "autoencoder": "engine.coding.autoencoders.autoencoder:Autoencoder",
    "transcoder": "engine.coding.autoencoders.transcoder:Transcoder",
}


@dataclass(frozen=True, eq=False)
class Coder(ABC):
    """`transform.apply(rows)` ≈ `encode(rows) @ dictionary`, where the dictionary is bases × dimensions."""

    kind: ClassVar[str]
    # Whether a base's activation depends on which others are active beside it.
    bases_compete: ClassVar[bool] = True

    dictionary: Floats
    transform: Transform

    @property
    def bases(self) -> int:
        return len(self.dictionary)

    def encode(self, rows: Floats, progress: Progress | None = None) -> Sparse:
        """CSR float32 codes, with positive values only, of rows as a vector set holds them.

        The rows may be mapped from a file, and of any float type. `progress` advances by one a row.
        """
        return stack(self.encode_blocks(rows), self.bases, progress)

    def encode_blocks(self, rows: Floats) -> Iterator[Sparse]:
        """The same codes a few rows at a time, in order, for those who cannot hold them all."""
        self._prepare(len(rows))
        return map_blocks(lambda block: self._encode(self.transform.apply(rows[block])), len(rows), BLOCK)

    def decode(self, codes: Sparse) -> Floats:
        """What the codes rebuild of the transformed rows. `transform.undo` leads back to the rows' own space."""
        return np.asarray(codes @ self.dictionary, np.float32)

    def reconstruct(self, rows: Floats) -> Floats:
        """The rows as their codes rebuild them, in the rows' own space."""
        return self.transform.undo(self.decode(self.encode(rows)), rows)

    def with_atoms(self, atoms: Floats, sample: Floats, nonzeros: float) -> "Coder":
        """A coder of this kind for other atoms, of which so many are active in an average row of the sample.

        The atoms lie in the transformed space. The sample is not transformed.
        """
        return self._with_atoms(np.asarray(atoms, np.float32), self.transform.apply(sample), nonzeros)

    def on(self, device: str) -> "Coder":
        """A coder that gives the same codes, on this device of PyTorch's if it can."""
        return self

    def save(self, folder: Path) -> None:  # noqa: B027
        """Write what `load` needs beyond its arguments."""

    @classmethod
    @abstractmethod
    def load(cls, folder: Path, dictionary: Floats, transform: Transform, penalty: float | None) -> Self: ...

    def _prepare(self, rows: int) -> None:  # noqa: B027
        """Work out whatever the threads that encode so many rows will share."""

    @abstractmethod
    def _encode(self, rows: Floats) -> Sparse:
        """The codes of one block of transformed rows."""

    @abstractmethod
    def _with_atoms(self, atoms: Floats, sample: Floats, nonzeros: float) -> "Coder":
        """A coder of this kind that gives the transformed sample so many active bases a row."""


@dataclass(frozen=True)
class Fitted:
    """A coder, and how it came about."""

    coder: Coder
    method: str
    # Caveats that must follow the run.
    notes: list[str]
    # The row of the matrix that each atom is, where atoms are words.
    atom_rows: Ints | None = None
    # The rows that the atoms were learned from, unless they came from a file.
    learned_rows: Ints | None = None
    # What the automatic settings came to, and why.
    choices: str = ""


def load_coder(kind: str, folder: Path, dictionary: Floats, transform: Transform, penalty: float | None) -> Coder:
    coder: Coder = resolve_name(_KINDS[kind]).load(folder, dictionary, transform, penalty)
    return coder
