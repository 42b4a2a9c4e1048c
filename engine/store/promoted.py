"""The tokens that a run's bases raise and lower, as its folder keeps them."""

import json
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from engine.core.arrays import Floats, Ints
from engine.files.output import new_file

PROMOTED_FILE = "promoted.npz"
# So many tokens are kept of those that a direction raises, and of those that it lowers.
RAISED, LOWERED = 100, 20
# A full measurement is on so many.
CONTEXTS = 96


@dataclass(frozen=True)
class Promoted:
    """A row for each direction: the raised tokens, strongest first, and then the lowered ones."""

    ids: Ints
    rises: Floats
    # The text of each of those tokens, with a space in front where it starts a word.
    tokens: dict[int, str]
    # The tokens that the model all but never says. Adding noise raises them most.
    unsaid: Ints
    # How many contexts were asked for. The rises are their mean.
    contexts: int

    @property
    def is_rough(self) -> bool:
        return self.contexts < CONTEXTS

    def save(self, folder: Path) -> None:
        tokens = np.frombuffer(json.dumps(list(self.tokens.items())).encode(), np.uint8)
        with new_file(folder / PROMOTED_FILE, overwrite=True) as path, path.open("wb") as file:
            np.savez(file, ids=self.ids, rises=self.rises, tokens=tokens, unsaid=self.unsaid, contexts=self.contexts)


def stored_promoted(folder: Path) -> Promoted | None:
    """Of a run's bases, and then of random directions. A file that is lost or damaged can be measured again."""
    try:
        return _load(path := folder / PROMOTED_FILE, path.stat().st_mtime_ns)
    except (FileNotFoundError, ValueError, EOFError, BadZipFile):
        return None


@lru_cache(maxsize=1)
def _load(path: Path, changed: int) -> Promoted:
    with np.load(path) as parts:
        tokens = dict(json.loads(parts["tokens"].tobytes()))
        return Promoted(parts["ids"], parts["rises"], tokens, parts["unsaid"], int(parts["contexts"]))
