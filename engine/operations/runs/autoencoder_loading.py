"""A build's autoencoder. Whatever would stop the build later is sought before its weights are fetched."""

from dataclasses import replace
from functools import partial

import numpy as np
import psutil

from engine.coding.autoencoders.checkpoint import Checkpoint, load_checkpoint
from engine.coding.autoencoders.formats import Description
from engine.coding.autoencoders.matching import check_width
from engine.coding.settings import MAX_FEATURES
from engine.core.arrays import Floats
from engine.core.errors import InputError, SettingError, UserError
from engine.core.progress import Progress
from engine.files.array_files import check_room
from engine.files.tensor_files import read_tensors
from engine.models.extra import require_models
from engine.models.hook_names import hook_point, is_known_hook, stream_layer
from engine.operations.runs.settings import BuildSettings
from engine.operations.texts.settings import ExtractSettings
from engine.store.items import VectorItem
from engine.store.run import rows_of
from engine.store.workspace import Workspace

_OWN_ROWS = "Import its activations, and give them as “vectors”."


def load_autoencoder(workspace: Workspace, settings: BuildSettings, progress: Progress) -> Checkpoint:
    assert settings.autoencoder
    vectors = None if settings.text else workspace.item(VectorItem, settings.vectors or "")
    if settings.text:
        from engine.vectors.texts import Texts  # Slow to load, and few builds read a text.

        require_models()
        path = ExtractSettings(text=settings.text, model="unknown", name=settings.name).text_path()
        Texts(path, settings.column, settings.layout)
    notes: list[str] = []

    def check(description: Description) -> None:
        _check_size(workspace, description)
        check_source = partial(_check_vectors, vectors) if vectors else partial(_check_extraction, workspace, progress)
        notes.extend(check_source(description, settings))

    checkpoint = load_checkpoint(settings.autoencoder, progress, check)
    model = (vectors.facts.tap or {}).get("model") if vectors else settings.model or checkpoint.description.model
    return _as_in_training(replace(checkpoint, notes=[*checkpoint.notes, *notes]), model, progress)


def _as_in_training(checkpoint: Checkpoint, model: str | None, progress: Progress) -> Checkpoint:
    """TransformerLens changes a model's weights, and so its states. The coder does the same to the plain ones."""
    description, transform, notes = checkpoint.description, checkpoint.coder.transform, list(checkpoint.notes)
    if description.centres_rows:
        transform = replace(transform, centres_rows=True)
        notes.append("Each row loses its own mean first, as in training.")
    # Activations that were imported with no model are taken to be as TransformerLens gave them.
    if description.lacks_value_bias and model:
        bias = _value_bias(model, description, progress)
        transform = replace(transform, mean=bias if transform.mean is None else bias + transform.mean)
        notes.append("Each row loses the bias of attention's values first, as in training.")
    return replace(checkpoint, coder=replace(checkpoint.coder, transform=transform), notes=notes)


def _check_size(workspace: Workspace, description: Description) -> None:
    bases, advice = description.bases or 0, "Choose a narrower autoencoder."
    if bases > MAX_FEATURES:
        message = f"This one has {bases:,} features, and a run holds at most {MAX_FEATURES:,}."
        raise InputError("Too many features", f"{message} {advice}")
    # A run keeps the encoder and the decoder, and a third matrix is held while one of them is turned.
    matrix = 4 * bases * (description.dimensions or 0)
    check_room(workspace.folder, 2 * matrix, advice)
    if 3 * matrix > (memory := psutil.virtual_memory().total):
        message = f"Reading it takes {3 * matrix / 1e9:,.1f} GB, and this machine has {memory / 1e9:,.1f} GB."
        raise UserError("Not enough memory", f"{message} {advice}")


def _check_vectors(vectors: VectorItem, description: Description, settings: BuildSettings) -> list[str]:
    rows = rows_of(vectors, settings.language)
    check_width(description, description.dimensions, rows.dimensions)
    if not (rows.origin and settings.check_fit):
        return []
    from engine.operations.runs.autoencoder_origin import check_origin  # The hub's client is slow to load.

    return check_origin(description, rows, rows.origin)


def _check_extraction(
    workspace: Workspace, progress: Progress, description: Description, settings: BuildSettings
) -> list[str]:
    from engine.models.model_files import architecture, model_finder  # The hub's client is slow to load.

    model, hook = settings.model or description.model, description.hook
    if not model:
        raise SettingError.about("model", "is needed, as the autoencoder's files do not name theirs.", "Model needed")
    if not hook:
        raise InputError(
            "Layer unknown",
            "The autoencoder's files do not say which layer it reads, nor does its folder's name. "
            "Run “vectors extract” with the right “hook” and “unit” piece, and give the result as “vectors”.",
        )
    if description.head is not None or not is_known_hook(hook):
        place = hook if description.head is None else f"head {description.head} alone of {hook}"
        raise InputError("No such hook", f"The autoencoder reads {place}, which cannot be extracted. {_OWN_ROWS}")
    for earlier in workspace.items(VectorItem):
        if earlier.name == settings.name and (earlier.facts.tap or {}).get("hook") != hook:
            workspace.check_name_is_free(VectorItem, settings.name)
    if not (config := model_finder(model, progress)("config.json")):
        raise InputError("Not a text model", f"{model} has no configuration, such as config.json.")
    own = architecture(model)
    if settings.check_fit and description.model and (architecture(description.model) or own) != own:
        message = f"The autoencoder was trained on {description.model}, and {model} has another kind or size."
        raise InputError("Wrong model", f"{message} To go on all the same, turn “check-fit” off.")
    if stream_layer(hook) is not None and own.get("width"):
        check_width(description, description.dimensions, own["width"])
    progress.stage("Loading PyTorch")
    from engine.models.skeleton import check_hooks

    check_hooks(model, config, filter(None, (hook, description.output_hook)))
    return []


def _value_bias(model: str, description: Description, progress: Progress) -> Floats:
    """What GPT-2's values are for a normalised state of zeros. Attention sums to 1, so its result holds this once."""
    from engine.models.model_files import find_model

    files = (path for path in find_model(model, progress).paths if path.suffix in (".safetensors", ".bin"))
    tensors = {
        name.removeprefix("transformer."): each for path in files for name, each in read_tensors(path).tensors.items()
    }
    point = hook_point(description.hook or "")
    names = [f"h.{point and point.block}.{name}" for name in ("ln_1.bias", "attn.c_attn.weight", "attn.c_attn.bias")]
    if not tensors.keys() >= set(names):
        message = "It was trained with the values' biases folded away, which can be repeated only for GPT-2."
        raise InputError("Unsupported autoencoder", f"{message} {_OWN_ROWS}")
    shift, weights, bias = (np.asarray(tensors[name][...], np.float32) for name in names)
    return np.asarray(shift @ weights + bias)[-len(shift) :]
