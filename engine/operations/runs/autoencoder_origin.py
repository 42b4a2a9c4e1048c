"""Whether rows come from the model, and the place in it, that an autoencoder was trained on.

Neighbouring layers and related models are so alike that the reconstruction may not give a wrong one away. Names settle
what they can, and otherwise a few rows are made again as the autoencoder would have them.
"""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePath

from engine.coding.autoencoders.formats import Description
from engine.core.errors import InputError, SettingError, UserError
from engine.core.progress import Progress
from engine.models.extra import has_models, load_model
from engine.models.hook_names import canonical_hook, stream_layer
from engine.models.model_files import architecture, model_here
from engine.models.tap import HUB_PREFIX, Tap
from engine.rows.base import Rows
from engine.rows.remade_rows import matching_variant
from engine.rows.source_model import Origin

_ADVICE = "To extract the right rows, give “text” and no other source. To go on all the same, turn “check-fit” off."
_BLOCK = re.compile(r"(?:\w+\.)*?(?:h|layers?|blocks?)\.(\d+)(?:\.(.+))?")
_WHOLE_PART = re.compile(r"hook_\w+|mlp|attn|self_attn|attention")


def check_origin(description: Description, rows: Rows, origin: Origin) -> list[str]:
    """Raise if the rows come from elsewhere. Return notes on what could not be compared."""
    return [
        *(_check_place(description.hook, description.model, rows, origin.tap) if description.hook else []),
        *(_check_model(description.model, rows, origin) if description.model else []),
    ]


def _check_place(hook: str, model: str | None, rows: Rows, tap: Tap) -> list[str]:
    (block, part), (own_block, own_part) = _block_and_part(hook), _block_and_part(tap.hook or "")
    wanted, found = _layers(hook), _layers(tap.hook) if tap.hook else tap.layers
    origin = tap.hook or f"layer{'s' * (len(tap.layers) > 1)} {', '.join(map(str, tap.layers))}"
    place = f"{hook}, which is layer {wanted[0]}" if wanted else hook

    def refusal(cause: str = "") -> InputError:
        message = f"The autoencoder reads {place}, but “{rows.name}” comes from {origin}.{cause}"
        return InputError("Wrong layer", f"{message} {_ADVICE}")

    if canonical_hook(hook) == canonical_hook(tap.hook or "") or (
        block is not None and (block, part) == (own_block, own_part)
    ):
        return []
    if wanted and found:
        if wanted != found:
            raise refusal()
        if tap.hook or (architecture(tap.model) or architecture(model or tap.model)).get("depth") != found[0]:
            return []
        # Most models normalise the last block's output before they give it as their last layer.
        place, origin = hook, f"{origin}, the model's output after any final normalisation"
    elif found[1:] or (None not in (block, own_block) and block != own_block):
        raise refusal()
    try:
        if _gives_rows(rows, replace(tap, layers=(), hook=hook, pooling=None)):
            return []
    except SettingError:  # It is no place that can be read here.
        is_inner_module = tap.hook and not found and not _WHOLE_PART.fullmatch(own_part or tap.hook)
        if is_inner_module or (block is None and "hook_" not in hook):
            return [f"The autoencoder reads {hook}. That {origin} is the same place could not be checked."]
    except UserError as error:
        raise refusal(f" Only the model can show that these are the same. {error.message}") from error
    raise refusal()


def _block_and_part(hook: str) -> tuple[int | None, str | None]:
    return (int(found[1]), found[2]) if (found := _BLOCK.fullmatch(hook)) else (None, None)


def _layers(hook: str) -> tuple[int, ...]:
    """The layer, as “vectors extract” numbers them, or nothing if the hook does not lie between two blocks."""
    block, part = _block_and_part(hook)
    layer = block + 1 if block is not None and not part else stream_layer(hook)
    return () if layer is None else (layer,)


def _check_model(model: str, rows: Rows, origin: Origin) -> list[str]:
    """No weights are downloaded for this."""
    tap = origin.tap
    if tap.model.startswith(HUB_PREFIX) and _hub_name(model) == _hub_name(tap.model):
        return []
    files = model_here(model)
    if files and files.sha256 == origin.sha256:
        return []
    if files and has_models():
        with suppress(SettingError):  # It has no such layer.
            if _gives_rows(rows, replace(tap, model=files.name)):
                return []
    elif _may_be_the_same(model, origin.alias, tap):
        return [f"The autoencoder was trained on {model}. That {tap.model} has the same weights was not checked."]
    message = f"The autoencoder was trained on {model}, but “{rows.name}” comes from other weights, in {tap.model}."
    raise InputError("Wrong model", f"{message} {_ADVICE}")


def _hub_name(model: str) -> str:
    """Without a revision, and with the organisation that the hub's oldest models have since moved to."""
    name = model.removeprefix(HUB_PREFIX).partition("@")[0].casefold()
    return re.sub(r"^(openai-community|distilbert|google-bert|google-t5|facebookai)/", "", name)


def _may_be_the_same(model: str, alias: str | None, tap: Tap) -> bool:
    """As a copy under the same name may be, or a folder that holds a network of the same kind and size."""
    wanted, own = architecture(model), architecture(tap.model)
    if wanted and own and (wanted != own or not tap.model.startswith(HUB_PREFIX)):
        return wanted == own
    # The hub's cache has folders such as models--ORG--MODEL.
    names = re.split(r"[/\\]|--", _hub_name(tap.model))
    return model == alias or PurePath(_hub_name(model)).name in names


def _gives_rows(rows: Rows, tap: Tap) -> bool:
    return matching_variant(rows, load_model(tap, Progress())) is not None
