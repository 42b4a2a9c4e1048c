"""Which runs can be put back into their model. Nothing here loads NumPy."""

from engine.core.errors import InputError
from engine.store.items import RunItem, VectorItem

_EXAMPLE = "“vectors extract TEXT --model hf:openai-community/gpt2 --layers 8 --unit piece”"
_ADVICE = f"Build a run on one layer of a language model, as from {_EXAMPLE}."


def obstacle(run: RunItem, vectors: VectorItem | None) -> InputError | None:
    """Why the model cannot run on with this run's rows changed, and what to build instead."""
    if not (run.has_vectors and vectors):
        cause = "was imported without a dictionary, so its bases have no directions to add."
        advice = "Build a run from the autoencoder itself, with “build --autoencoder”."
    elif run.is_transcoder and not run.facts.output_hook:
        cause, advice = "is of a transcoder whose atoms lie at no one known place.", "Use one for a single layer."
    elif not run.is_in_context:
        cause, advice = "is of word vectors, which no model reads on from.", _ADVICE
    elif run.facts.unit == "sentence":
        cause, advice = "has a row for each sentence, where a model has a state for each piece.", _ADVICE
    elif not (tap := vectors.facts.tap):
        cause, advice = "names no model.", "Import its activations again with their “model” and “layers”."
    elif len(layers := tap["layers"]) > 1:
        cause = f"is of the mean of {len(layers)} layers, which is no state of its model."
        advice = f"Extract one layer, as with “--layers {layers[0]}”, and build a run on that."
    else:
        return None
    return InputError("No model to change", f"“{run.name}” {cause} {advice}")
