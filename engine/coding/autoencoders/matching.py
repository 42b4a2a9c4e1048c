"""Whether rows are what an autoencoder was trained on."""

import math
from dataclasses import replace

import numpy as np

from engine.coding.autoencoders.autoencoder import Autoencoder
from engine.coding.autoencoders.formats import Description
from engine.core.arrays import Floats, row_lengths
from engine.core.errors import InputError

# Published autoencoders leave a tenth to a half of their own layer's variance unexplained.
POOR, USELESS = 0.35, 0.6
# Predicting another place is harder, so a transcoder need only do clearly better than that place's mean.
LEAST_PREDICTED = 0.1
DIAGNOSIS_ROWS = 200


def check_width(description: Description, dimensions: int | None, found: int) -> None:
    if dimensions and found != dimensions:
        message = f"The autoencoder reads {dimensions:,} dimensions, but the vectors have {found:,}."
        raise InputError("Dimensions disagree", f"{message} {_origin(description)}")


def check_fit(coder: Autoencoder, description: Description, sample: Floats) -> None:
    """Raise if an autoencoder rebuilds a sample of the usable rows too badly for them to be its own."""
    if (unexplained := _unexplained(coder, sample)) > POOR:
        cause = _likely_cause(coder, sample[:DIAGNOSIS_ROWS])
        if cause or unexplained > USELESS:
            cause = cause or "They probably come from another layer or model, or lack the start token."
            raise _misfit(description, f"It leaves {unexplained:.0%} of their variance unexplained. {cause}")


def check_prediction(description: Description, explained: float) -> None:
    """The same for a transcoder, by the share of its output's variance that it explains."""
    if not explained >= LEAST_PREDICTED:
        raise _misfit(
            description, f"It leaves {1 - explained:.0%} of the variance at {description.output_hook} unexplained."
        )


def _misfit(description: Description, finding: str) -> InputError:
    message = f"{finding} {_origin(description)} To go on all the same, turn “check-fit” off."
    return InputError("The autoencoder does not fit these rows", message)


def scaled(coder: Autoencoder, factor: float) -> Autoencoder:
    """For rows that must first be multiplied by this."""
    return replace(coder, transform=replace(coder.transform, factor=coder.transform.factor * factor))


def _unexplained(coder: Autoencoder, rows: Floats) -> float:
    error, variation = ((row_lengths(rows - each) ** 2).sum() for each in (coder.reconstruct(rows), rows.mean(axis=0)))
    return float(error / variation) if variation else math.inf


def _likely_cause(coder: Autoencoder, rows: Floats) -> str | None:
    """A simple slip whose correction at least halves the error."""
    assert coder.transform.mean is not None
    factors = [rows.shape[1] ** 0.5, rows.shape[1] ** -0.5, *(2.0**power for power in range(-7, 10) if power)]
    trials = {
        f"They seem to have the wrong scale: multiplied by {factor:.3g}": (scaled(coder, factor), rows)
        for factor in factors
    }
    centring = replace(coder, transform=replace(coder.transform, centres_rows=True))
    trials["They seem to need centring: with each row less its own mean"] = (centring, rows)
    trials["Their mean seems to have been changed: moved to the decoder's bias"] = (
        coder,
        rows - rows.mean(axis=0) + coder.transform.mean / np.float32(coder.transform.factor),
    )
    unexplained, cause = min((_unexplained(*trial), cause) for cause, trial in trials.items())
    return (
        f"{cause}, they leave {unexplained:.0%}." if unexplained < min(USELESS, _unexplained(coder, rows) / 2) else None
    )


def _origin(description: Description) -> str:
    model, hook = description.model, description.hook
    if not hook:
        return "Its files do not say which layer it was trained on."
    return f"It was trained on {hook} of {model or 'its model'}; give “text” in place of “vectors” to extract that."
