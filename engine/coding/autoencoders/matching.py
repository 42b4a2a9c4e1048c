"""Whether rows are what an autoencoder was trained on, and what its configuration leaves unsaid about them."""

import math
from dataclasses import replace

import numpy as np

from engine.coding.autoencoders.autoencoder import Autoencoder
from engine.coding.autoencoders.checkpoint import Checkpoint
from engine.core.arrays import Floats, row_lengths
from engine.core.errors import InputError

# Published autoencoders leave a tenth to a half of their own layer's variance unexplained.
POOR, USELESS = 0.35, 0.6
# A reading that the configuration does not state must lower the rows' errors by this many standard errors.
CLEARLY_BETTER = 3
DIAGNOSIS_ROWS = 200


def match_rows(checkpoint: Checkpoint, sample: Floats, must_fit: bool) -> tuple[Autoencoder, list[str]]:
    """The coder for rows like a sample of usable ones, and notes. Raise if it must fit them and does not."""
    coder, description = checkpoint.coder, checkpoint.description
    dimensions, notes = coder.dictionary.shape[1], []
    if sample.shape[1] != dimensions:
        message = f"The autoencoder reads {dimensions:,} dimensions, but the vectors have {sample.shape[1]:,}."
        raise InputError("Dimensions disagree", f"{message} {_origin(checkpoint)}")
    sample = np.asarray(sample, np.float32)

    scale = None
    if description.normalisation == "expected_average_only_in":
        scale = math.sqrt(dimensions) / (row_lengths(sample).mean() or 1)
    elif description.library == "Gemma Scope" and description.hook == "hook_embed":
        scale = math.sqrt(dimensions)
    if scale and _is_better(scaled := _with(coder, factor=float(scale)), coder, sample):
        coder = scaled
        notes.append(f"Rows are multiplied by {scale:.4g}, to the scale that the autoencoder was trained on.")
    if description.centres_rows is None:
        centred = _with(coder, centres_rows=True)
        is_presumed = description.is_early and _unexplained(centred, sample) < USELESS
        if not _is_better(coder, centred, sample) if is_presumed else _is_better(centred, coder, sample):
            coder = centred
            notes.append("Each row loses its own mean first, as in training, though the configuration does not say so.")

    unexplained = _unexplained(coder, sample)
    if must_fit and unexplained > POOR:
        cause = _likely_cause(coder, sample[:DIAGNOSIS_ROWS])
        if cause or unexplained > USELESS:
            cause = cause or "They probably come from another layer or model, or lack the start token."
            raise InputError(
                "The autoencoder does not fit these rows",
                f"It leaves {unexplained:.0%} of their variance unexplained. {cause} {_origin(checkpoint)} "
                "To go on all the same, turn “check-fit” off.",
            )
    kind = f"{description.kind} (k = {description.top_k})" if description.top_k else description.kind
    return coder, [f"Codes come from the autoencoder's own encoder: {description.library}, {kind}.", *notes]


def _with(coder: Autoencoder, **changes: float) -> Autoencoder:
    return replace(coder, transform=replace(coder.transform, **changes))  # type: ignore[arg-type]


def _is_better(candidate: Autoencoder, current: Autoencoder, rows: Floats) -> bool:
    errors = [each.reconstruct(rows) - rows for each in (candidate, current)]
    if candidate.transform.centres_rows != current.transform.centres_rows:
        # The one that centres rows would get their means right for nothing.
        errors = [each - each.mean(axis=1, keepdims=True) for each in errors]
    new, old = (row_lengths(each) ** 2 for each in errors)
    # A gain the size of float32's rounding is none, however steady.
    gains = old - new - 1e-9 * row_lengths(rows) ** 2
    is_clear = gains.mean() > CLEARLY_BETTER * gains.std() / math.sqrt(len(rows))
    return bool(is_clear) and _unexplained(candidate, rows) < USELESS


def _unexplained(coder: Autoencoder, rows: Floats) -> float:
    error, variation = ((row_lengths(rows - each) ** 2).sum() for each in (coder.reconstruct(rows), rows.mean(axis=0)))
    return float(error / variation) if variation else math.inf


def _likely_cause(coder: Autoencoder, rows: Floats) -> str | None:
    """A simple slip whose correction at least halves the error."""
    assert coder.transform.mean is not None
    factors = [math.sqrt(rows.shape[1]), *(2.0**power for power in range(-7, 10) if power)]
    trials = {
        f"They seem to have the wrong scale: multiplied by {factor:.3g}": (
            _with(coder, factor=coder.transform.factor * factor),
            rows,
        )
        for factor in factors
    }
    trials["They seem to need centring: with each row less its own mean"] = (_with(coder, centres_rows=True), rows)
    trials["Their mean seems to have been changed: moved to the decoder's bias"] = (
        coder,
        rows - rows.mean(axis=0) + coder.transform.mean / np.float32(coder.transform.factor),
    )
    unexplained, cause = min((_unexplained(*trial), cause) for cause, trial in trials.items())
    return (
        f"{cause}, they leave {unexplained:.0%}." if unexplained < min(USELESS, _unexplained(coder, rows) / 2) else None
    )


def _origin(checkpoint: Checkpoint) -> str:
    model, hook = checkpoint.description.model, checkpoint.description.hook
    if not hook:
        return "Its files do not say which layer it was trained on."
    return f"It was trained on {hook} of {model or 'its model'}; give “text” in place of “vectors” to extract that."
