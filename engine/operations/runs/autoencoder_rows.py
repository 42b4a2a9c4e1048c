"""Checking that some rows suit an autoencoder, and saying how it used them."""

import numpy as np

from engine.coding.autoencoders.checkpoint import Checkpoint
from engine.coding.autoencoders.formats import Description
from engine.coding.autoencoders.matching import check_fit, check_prediction, check_width, scaled
from engine.coding.autoencoders.transcoder import Transcoder
from engine.coding.coder import SAMPLE_ROWS, Fitted
from engine.core.arrays import drawn
from engine.core.progress import Progress
from engine.models.extra import drop_model
from engine.operations.runs.settings import BuildSettings
from engine.operations.runs.transcoder_fit import predicted_share
from engine.rows.base import Rows
from engine.store.items import RunFacts


def fit_autoencoder(rows: Rows, checkpoint: Checkpoint, settings: BuildSettings) -> Fitted:
    coder, description, notes = checkpoint.coder, checkpoint.description, list(checkpoint.notes)
    check_width(description, coder.weights.shape[1], rows.dimensions)
    if rows.origin and rows.unit != "piece":
        notes.append(f"Each row is the mean over a {rows.unit}'s pieces, but it was trained on single pieces.")
    if description.skips_positions:
        notes.append("Its training left out some positions of each window. Here all but the start token are encoded.")
    if rows.is_token_table and description.hook == "hook_embed" and "gemma" in (description.model or ""):
        coder = scaled(coder, rows.dimensions**0.5)  # As the model itself does to its table.
    if settings.check_fit and settings.text and rows.origin:  # Those of “vectors” were checked before the download.
        from engine.operations.runs.autoencoder_origin import check_origin  # The hub's client is slow to load.

        notes += check_origin(description, rows, rows.origin)
    if isinstance(coder, Transcoder):
        notes += _transcoder_notes(coder, description, rows, settings)
    elif settings.check_fit:
        check_fit(coder, description, np.asarray(rows.sample(SAMPLE_ROWS, settings.seed), np.float32))
    kind = f"{description.kind} (k = {description.top_k})" if description.top_k else description.kind
    source = f"Codes come from the {coder.kind}'s own encoder: {description.library}, {kind}."
    return Fitted(coder, "autoencoder", [source, *notes])


def _transcoder_notes(coder: Transcoder, description: Description, rows: Rows, settings: BuildSettings) -> list[str]:
    if not (coder.output_hook and rows.origin):
        cause = "The rows name no model" if coder.output_hook else "Its atoms lie at no one known place"
        return [f"{cause}, so how well it predicts its output was neither checked nor measured."]
    if settings.check_fit:
        places = drawn(rows.sampled, SAMPLE_ROWS, settings.seed)
        if (explained := predicted_share(coder, rows, places, Progress())) is not None:
            check_prediction(description, explained)
        drop_model()
    return [f"Its atoms lie at {coder.output_hook}. Its fit, the loss and the effects of its bases are measured there."]


def usage_note(facts: RunFacts, rows: Rows) -> str:
    return (
        f"Of {facts.bases:,} features, {facts.dead:,} are dead (active in none of these "
        f"{len(rows.usable):,} rows) and {facts.dense:,} are dense (active in over a tenth of them)."
    )
