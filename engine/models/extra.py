"""The way in to everything that needs PyTorch, which is an optional extra."""

import re
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from importlib.util import find_spec
from typing import TYPE_CHECKING

from engine.core.errors import UserError
from engine.core.progress import Progress
from engine.models.hardware import chosen_device, chosen_precision
from engine.models.tap import ENCODER, Tap

if TYPE_CHECKING:
    from engine.models.model import Model

LOWEST_VERSIONS = {"transformers": (5, 15), "sentence_transformers": (6, 3)}
_HOW = "with: pip install 'sparsekb-tui[models]'. In a checkout, use '.[models]'."
# At most one.
_kept: dict[object, "Model"] = {}


def has_models(*also: str) -> bool:
    return all(map(find_spec, ("torch", "transformers", *also)))


def require_models(*also: str) -> None:
    if not has_models(*also):
        needed = "A sentence encoder takes sentence-transformers" if also else "Running a model takes PyTorch"
        raise UserError("This needs the extra “models”", f"{needed} and transformers. Install them {_HOW}")
    # Without the extra, an environment may hold older ones. sentence-transformers 5 would run a folder's own code.
    for name in ("transformers", *also):
        if tuple(map(int, re.findall(r"\d+", version(name))[:2])) < (lowest := LOWEST_VERSIONS[name]):
            message = f"It takes {name.replace('_', '-')} {lowest[0]}.{lowest[1]} or later, not {version(name)}."
            raise UserError("This needs the extra “models”", f"{message} Upgrade {_HOW}")


def load_model(
    tap: Tap, progress: Progress, for_sentences: bool = False, with_head: bool = False, exact: bool = False
) -> "Model":
    """`for_sentences` makes the default a sentence encoder's own output, or else the last layer.

    `with_head` loads the output layer too, so that the model predicts. `exact` means float32, whatever is chosen.
    """
    require_models()
    from engine.models.model_files import find_model  # The hub's client is slow to load.

    drop_model()  # Two may not fit in memory.
    files = find_model(tap.model, progress)
    is_default = for_sentences and not (tap.layers or tap.hook)
    if is_encoder := tap.pooling == ENCODER or (is_default and files.is_sentence_encoder()):
        require_models("sentence_transformers")
    with ThreadPoolExecutor(1) as pool:
        checksum = pool.submit(lambda: files.sha256)
        progress.stage("Loading PyTorch")
        from engine.models.model import Model
        from engine.models.pretrained import load_network, placement

        progress.stage("Loading the model")
        device, dtype = placement(files, exact)
        if is_encoder:
            from engine.models.sentence_encoder import SentenceEncoder

            model: Model = SentenceEncoder(tap, files, device, dtype)
        else:
            model = Model(tap, files, load_network(files, dtype, with_head).to(device).eval(), for_sentences)
        checksum.result()
    return model


def kept_model(tap: Tap, with_head: bool = False) -> "Model":
    """The same, kept loaded for the next question, for as long as its files stay as they are."""
    place = tap.model, tap.layers, tap.hook, tap.window, chosen_device(), chosen_precision()
    model = _kept.get(place)
    is_enough = model and (tap.pooling != ENCODER or model.tap.pooling == ENCODER) and (model.has_head or not with_head)
    if not (model and is_enough and model.files.are_unchanged()):
        del model
        _kept[place] = model = load_model(tap, Progress(), with_head=with_head)
    return model.varied(tap)


def drop_model() -> None:
    _kept.clear()
