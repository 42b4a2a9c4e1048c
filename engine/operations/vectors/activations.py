"""Import activations that the user's own pipeline made, with the sentence of each."""

import math
from pathlib import Path

import numpy as np

from engine.core.arrays import Bools, Ints
from engine.core.errors import InputError
from engine.core.progress import Progress
from engine.core.text import counted, listed
from engine.files.array_files import check_room, growing_array
from engine.files.checksums import source_sha256
from engine.models.tap import Tap
from engine.operations.vectors.contexts import rows_disagree, store_contexts
from engine.operations.vectors.occurrence_writing import finish_occurrences
from engine.operations.vectors.settings import VectorImportSettings
from engine.store.items import VectorItem
from engine.vectors.activation_files import Activations
from engine.vectors.occurrences import ROWS_FILE, Occurrences

_PADDING_ADVICE = (
    "Give each sequence's tokens, special ones included. Nothing is guessed about padding: list its tokens too, "
    "save “attention_mask” in the same file, or set its rows to zero."
)


def import_activations(draft: VectorItem, settings: VectorImportSettings, progress: Progress) -> None:
    assert settings.contexts
    facts, contexts = draft.facts, Path(settings.contexts).expanduser()
    progress.stage("Opening the activations")
    given = Activations(Path(settings.source).expanduser(), settings.member, draft.folder.parent)
    total = sum(math.prod(shape[:-1]) for shape in given.shapes)
    check_room(draft.folder, total * given.width * given.dtype.itemsize, "Free some, or save the rows as float16.")
    index = store_contexts(draft.folder, settings.contexts, total, progress, settings.columns, settings.header)
    is_padded = index.row_count != total
    kept = [shard.is_real() for shard in given] if is_padded else [np.ones(shape[:-1], bool) for shape in given.shapes]
    if (rows := sum(map(np.count_nonzero, kept))) != index.row_count:
        batches = [shape for shape in given.shapes if len(shape) == 3]
        advice = f" A batch has the shape {batches[0]}. {_PADDING_ADVICE}" if batches else ""
        raise rows_disagree(int(rows), index, advice)
    _check_sequences(kept, Occurrences(draft.folder).places)
    _copy_rows(given, kept, draft.folder / ROWS_FILE, progress)
    if len(given.files) > 1:
        names = listed([file.name for file in given.files], 3)
        facts.notes.append(f"Read {counted(len(given.files), 'file')} in the order {names}.")
    if is_padded:
        facts.notes.append(f"Left out {counted(total - index.row_count, 'row')} of padding.")
    progress.stage("Taking the checksum")
    facts.sha256, facts.words_sha256 = given.sha256(), source_sha256(contexts)
    facts.format = "activations"
    facts.tap = Tap.of(settings.model, settings.layers).record() if settings.model else None
    finish_occurrences(draft, index, progress)


def _check_sequences(kept: list[Bools], places: Ints) -> None:
    """Each sequence of a batch must be one entry of the contexts. Equal totals can hide swapped axes or entries."""
    first = 0
    for is_kept in kept:
        sentences, starts, _ = places[:, first : (first := first + int(is_kept.sum()))]
        if is_kept.ndim == 1 or len(is_kept) == 1:
            continue
        is_same_sequence = np.diff(is_kept.nonzero()[0]) == 0
        is_same_sentence = np.diff(sentences) == 0
        # An entry that repeats the one before it shares its sentence, and starts again from the left.
        if np.where(is_same_sequence, ~is_same_sentence, is_same_sentence & (np.diff(starts) > 0)).any():
            message = "A batch of {:,} sequences of {:,} positions does not line up with the contexts' sentences."
            advice = "Give one for each sequence, in order, and save the array as batch × position × width."
            raise InputError("Contexts and rows disagree", f"{message.format(*is_kept.shape)} {advice}")


def _copy_rows(given: Activations, kept: list[Bools], path: Path, progress: Progress) -> None:
    progress.stage("Copying activations", sum(each.size for each in kept))
    with growing_array(path, given.dtype, given.width) as append, np.errstate(over="ignore"):
        for shard, is_kept in zip(given, kept, strict=True):
            first = 0
            for rows in shard.blocks():
                wanted = is_kept.ravel()[first : (first := first + len(rows))]
                append(rows if wanted.all() else rows[wanted])
                progress.advance(len(rows))
