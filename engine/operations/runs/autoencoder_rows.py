"""The rows that an autoencoder is run on: extracting them from text, and checking that they suit it."""

from engine.coding.autoencoders.checkpoint import Checkpoint
from engine.coding.autoencoders.formats import Description
from engine.coding.autoencoders.matching import match_rows
from engine.coding.coder import SAMPLE_ROWS, Fitted
from engine.core.errors import InputError, SettingError
from engine.core.progress import Progress
from engine.operations.runs.settings import BuildSettings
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
    if not model:
        raise SettingError.about("model", "is needed, as the autoencoder's files do not name theirs.", "Model needed")
    if not description.hook:
        raise InputError(
            "Layer unknown",
            "The autoencoder's files do not say which layer it reads, nor does its folder's name. "
            "Run “vectors extract” with the right “hook” and “unit” piece, and give the result as “vectors”.",
        )
    assert settings.text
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
    doubts = []
    if origin := rows.origin:
        from engine.operations.runs.autoencoder_origin import check_origin  # The hub's client is slow to load.

        if rows.unit != "piece":
            doubts.append(f"Each row is the mean over a {rows.unit}'s pieces, but it was trained on single pieces.")
        doubts += check_origin(checkpoint.description, rows, origin) if settings.check_fit else []
    coder, notes = match_rows(checkpoint, rows.sample(SAMPLE_ROWS, settings.seed), settings.check_fit)
    return Fitted(coder, "autoencoder", [*notes, *doubts])


def usage_note(facts: RunFacts, rows: Rows) -> str:
    return (
        f"Of {facts.bases:,} features, {facts.dead:,} are dead (active in none of these "
        f"{len(rows.usable):,} rows) and {facts.dense:,} are dense (active in over a tenth of them)."
    )
