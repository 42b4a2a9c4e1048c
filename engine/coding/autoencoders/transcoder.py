"""A transcoder encodes as an autoencoder does, but its decoder predicts another place in the model."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from engine.coding.autoencoders.autoencoder import Autoencoder
from engine.coding.transform import Transform
from engine.core.arrays import Floats, map_array

OUTPUT_FILES = _BIAS, _SKIP = "output-bias.npy", "skip.npy"
_HOOK = "output-hook.txt"


@dataclass(frozen=True, eq=False)
class Transcoder(Autoencoder):
    """Output = codes · dictionary + row · skip + output_bias. So its atoms are no directions among the rows."""

    kind = "transcoder"

    output_bias: Floats
    # Input × output dimensions.
    skip: Floats | None
    # None where the atoms lie at no one known place.
    output_hook: str | None

    def reconstruct(self, rows: Floats) -> Floats:
        """The output that it predicts for these rows."""
        output = self.decode(self.encode(rows)) + self.output_bias
        return output if self.skip is None else output + np.asarray(rows, np.float32) @ self.skip

    def save(self, folder: Path) -> None:
        super().save(folder)
        (folder / _HOOK).write_text(self.output_hook or "", encoding="utf-8")
        np.save(folder / _BIAS, self.output_bias)
        if self.skip is not None:
            np.save(folder / _SKIP, self.skip)

    @classmethod
    def load(cls, folder: Path, dictionary: Floats, transform: Transform, penalty: float | None) -> Self:
        return cls(
            **vars(Autoencoder.load(folder, dictionary, transform, penalty)),
            output_bias=map_array(folder / _BIAS),
            skip=map_array(folder / _SKIP) if (folder / _SKIP).exists() else None,
            output_hook=(folder / _HOOK).read_text(encoding="utf-8") or None,
        )
