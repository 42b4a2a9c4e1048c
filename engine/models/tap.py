"""Which model rows come from, and where in it. Nothing here needs PyTorch."""

import re
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from engine.core.errors import SettingError
from engine.models.aliases import hub_name

HUB_PREFIX = "hf:"
# The pooling that stands for a sentence encoder's own output, with its prompt and all its modules.
ENCODER = "encoder"


@dataclass(frozen=True)
class Tap:
    # hf:ORG/MODEL, perhaps with @REVISION, or a folder.
    model: str
    # Places in `hidden_states`, whose mean is taken: 0 is the embeddings. With no `hook`, empty means the default.
    layers: tuple[int, ...] = ()
    # In place of layers: a TransformerLens hook point, or the name of a module whose output is taken.
    hook: str | None = None
    # The most pieces that the model sees at once, special tokens included. None follows the model.
    window: int | None = None
    # Whether a model whose tokenizer adds no start token, as GPT-2's, is given one.
    start_token: bool = True
    # Which pieces make a row: "first", "last", "mean" or `ENCODER`. None is the mean, or a sentence encoder's choice.
    pooling: str | None = None
    unit_length: bool = False

    @classmethod
    def of(cls, model: str, layers: str | None, **others: Any) -> Self:
        """From settings as they were typed."""
        return cls(model_address(model), parse_layers(layers) if layers else (), **others)

    def record(self) -> dict[str, Any]:
        return {**asdict(self), "layers": list(self.layers)}

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        return cls(**{**record, "layers": tuple(record["layers"])})


def model_address(typed: str) -> str:
    """hf:ORG/MODEL or an absolute path. A folder comes before an alias of the same name."""
    if typed.startswith(HUB_PREFIX):
        return typed
    is_alias = not Path(typed).is_dir() and hub_name(typed) != typed
    return HUB_PREFIX + hub_name(typed) if is_alias else str(Path(typed).absolute())


def parse_layers(text: str) -> tuple[int, ...]:
    """`9-12` and `9,10,11,12` are the same four layers."""
    layers: set[int] = set()
    for part in text.split(","):
        found = re.fullmatch(r"\s*(\d{1,3})\s*(?:[-–]\s*(\d{1,3})\s*)?", part)
        if not found or int(found[1]) > int(found[2] or found[1]):
            raise SettingError.about("layers", f"takes numbers or ranges, such as 8 or 9-12, not “{text}”.")
        layers.update(range(int(found[1]), int(found[2] or found[1]) + 1))
    return tuple(sorted(layers))
