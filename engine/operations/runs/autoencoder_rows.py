"""The rows that an autoencoder is run on: extracting them from text, and checking that they suit it."""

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
from engine.operations.texts.extracting import extract_vectors
from engine.operations.texts.settings import ExtractSettings
from engine.operations.texts.sources import is_extracted
from engine.rows.base import Rows
from engine.store.items import RunFacts, VectorItem
from engine.store.workspace import Workspace

# Some were trained on windows that would take a processor very long, and lines of text are seldom that long.
MAX_WINDOW = 512


def extract_for(
    workspace: Workspace, description: Description, settings: BuildSettings, progress: Progress
) -> VectorItem:
    """Make a vector set with the run's name, unless an earlier try has made it already."""
    model = settings.model or description.model
    assert settings.text and model
    # Every piece is kept, as in training, so that the counts of dead and dense features are true of the text.
    wanted = ExtractSettings(
        text=settings.text,
        column=settings.column,
        layout=settings.layout,
        model=model,
        name=settings.name,
        hook=description.hook,
        window=description.window and min(description.window, MAX_WINDOW),
        start_token=description.start_token,
        unit="piece",
        per_word=0,
    )
    earlier = next((item for item in workspace.items(VectorItem) if item.name == settings.name), None)
    if not (earlier and is_extracted(earlier, wanted)):
        extract_vectors(workspace, wanted, progress)
    vectors = workspace.item(VectorItem, settings.name)
    if settings.model:
        vectors.facts.model_alias = description.model
        workspace.update(vectors)
    return vectors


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
        places = drawn(rows.usable, SAMPLE_ROWS, settings.seed)
        if (explained := predicted_share(coder, rows, places, Progress())) is not None:
            check_prediction(description, explained)
        drop_model()
    return [f"Its atoms lie at {coder.output_hook}. Its fit, the loss and the effects of its bases are measured there."]


def usage_note(facts: RunFacts, rows: Rows) -> str:
    return (
        f"Of {facts.bases:,} features, {facts.dead:,} are dead (active in none of these "
        f"{len(rows.usable):,} rows) and {facts.dense:,} are dense (active in over a tenth of them)."
    )
