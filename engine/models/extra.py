"""The way in to everything that needs PyTorch, which is an optional extra."""

from functools import lru_cache
from importlib.util import find_spec
from typing import TYPE_CHECKING

from engine.core.errors import UserError
from engine.core.progress import Progress
from engine.models.tap import Tap

if TYPE_CHECKING:
    from engine.models.model import Model


def require_models() -> None:
    if not (find_spec("torch") and find_spec("transformers")):
        advice = "Install them with: pip install 'sparsekb-tui[models]'. In a checkout, use '.[models]'."
        raise UserError("This needs the extra “models”", f"Running a model takes PyTorch and transformers. {advice}")


def load_model(tap: Tap, progress: Progress, for_sentences: bool = False, with_head: bool = False) -> "Model":
    require_models()
    progress.stage("Loading PyTorch")
    from engine.models.model import Model

    return Model(tap, progress, for_sentences, with_head)


@lru_cache(maxsize=1)
def kept_model(tap: Tap) -> "Model":
    """The same, kept loaded for the next question."""
    return load_model(tap, Progress())
