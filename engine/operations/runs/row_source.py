"""Where a build's rows come from, and how they all get their codes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np

from engine.coding.autoencoders.formats import Description
from engine.coding.coder import Coder
from engine.core.progress import Progress
from engine.models.extra import load_model, require_models
from engine.operations.runs.settings import OF_TEXT, BuildSettings
from engine.operations.texts.extracting import extraction
from engine.operations.texts.model_pass import TRIAL_SENTENCES
from engine.operations.texts.settings import ExtractSettings
from engine.operations.texts.sources import is_extracted
from engine.operations.texts.streaming import Stream
from engine.rows.source_model import check_model
from engine.store.items import VectorItem
from engine.store.run import OCCURRENCE_CODES, WORD_CODES, rows_of
from engine.store.run_writing import save_codes
from engine.store.workspace import Workspace
from engine.vectors.row_choice import SAMPLE_ROWS

# Some were trained on windows that would take a processor very long, and lines of text are seldom that long.
MAX_WINDOW = 512
# Of a long text, so many rows show whether an autoencoder suits it.
CHECKED_ROWS = 10_000

# Writes every row's code into a run's folder.
Encode = Callable[[Coder, Path], None]


@contextmanager
def row_source(
    workspace: Workspace, settings: BuildSettings, description: Description | None, progress: Progress
) -> Iterator[tuple[VectorItem, Encode]]:
    """A text gives a vector set with the run's name, unless an earlier try has made that already.

    That of a long text has only a first few rows until it is encoded, and appears when the block ends.
    """
    device, name = "cpu", settings.name if settings.text else settings.vectors or ""
    alias = description.model if description and settings.model else None
    if settings.text and not _is_there(workspace, wanted := _extraction(settings, description, progress)):
        with extraction(workspace, wanted, progress) as begun:
            begun.drafts[0].facts.model_alias, device = alias, str(begun.model.device)
            if begun.is_too_long:
                begun.keep_trial(CHECKED_ROWS if description else SAMPLE_ROWS)
                yield begun.drafts[0], lambda coder, folder: begun.keep_sample(coder).give_codes(folder)
                return
            begun.keep_all()
        del begun  # It holds the model.
    vectors = workspace.item(VectorItem, name)
    if alias and alias != vectors.facts.model_alias:
        vectors.facts.model_alias = alias
        workspace.update(vectors)
    if not vectors.facts.kept_rows:
        yield vectors, partial(_encode_stored, vectors, device, progress)
        return
    require_models()
    streams: list[Stream] = []
    yield vectors, lambda *given: streams.append(_read_again(workspace, settings.name, vectors, progress, *given))
    for stream in streams:
        stream.partial.remove()


def _is_there(workspace: Workspace, wanted: ExtractSettings) -> bool:
    return any(item.name == wanted.name and is_extracted(item, wanted) for item in workspace.items(VectorItem))


def _extraction(settings: BuildSettings, description: Description | None, progress: Progress) -> ExtractSettings:
    # Every piece is kept, so that the counts of dead and dense bases are true of the text.
    values = {"name": settings.name, "unit": "piece", "per_word": 0, "sample": True}
    given = {name: value for name in OF_TEXT if (value := getattr(settings, name))}
    if description:
        window = description.window and min(description.window, MAX_WINDOW)
        values |= {"model": description.model, "window": window, "start_token": description.start_token}
        values["hook"] = description.hook
    elif not (settings.layers or settings.hook) and _is_sentence_encoder(given, progress):
        values["unit"] = "sentence"
    return ExtractSettings.from_values(values | given)


def _is_sentence_encoder(given: dict[str, str], progress: Progress) -> bool:
    from engine.models.model_files import find_model  # The hub's client is slow to load.

    require_models()
    return find_model(ExtractSettings.from_values({**given, "name": "-"}).tap().model, progress).is_sentence_encoder()


def _encode_stored(vectors: VectorItem, device: str, progress: Progress, coder: Coder, folder: Path) -> None:
    rows = rows_of(vectors)
    progress.stage(f"Encoding each {rows.unit}", len(rows.matrix))
    stem = OCCURRENCE_CODES if rows.contexts else WORD_CODES
    save_codes(folder, coder.on(device).encode_blocks(rows.matrix), stem, progress)


def _read_again(
    workspace: Workspace, name: str, vectors: VectorItem, progress: Progress, coder: Coder, folder: Path
) -> Stream:
    """Only a sample of the rows was kept, so the model makes them all once more."""
    rows = rows_of(vectors)
    assert rows.origin and rows.contexts
    check_model(rows, model := load_model(rows.origin.tap, progress, exact=(exact := vectors.settings["exact"])))
    model.speed_up(list(map(rows.contexts.sentence, range(vectors.facts.sentences or 0)[:TRIAL_SENTENCES])), exact)
    is_read = np.ones(len(rows.contexts), bool)
    stream = Stream(workspace, f"{name}/codes", vectors, is_read, ~is_read, coder)
    stream.run(model, "Running the model", progress)
    stream.give_codes(folder)
    return stream
