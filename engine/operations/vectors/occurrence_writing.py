"""The one way in which occurrences get their files and facts."""

from tempfile import TemporaryFile

import numpy as np
from scipy import sparse

from engine.core.arrays import Floats, row_lengths
from engine.core.errors import InputError
from engine.core.progress import Progress
from engine.core.text import counted
from engine.core.threads import blocks
from engine.knowledge.terms import lowered
from engine.operations.vectors.saving import MAX_LENGTH, save_vectors
from engine.store.items import VectorItem
from engine.vectors.batches import excerpt, rows_per_batch
from engine.vectors.occurrence_index import WordIndex
from engine.vectors.occurrences import Occurrences

# A language model's first position is tens of times longer than other rows, and would drag the mean with it.
OUTLIER_LENGTH = 8


def fold(spelling: str) -> str:
    """What spellings of one word share, in any language."""
    return lowered(spelling, "") or spelling


def finish_occurrences(draft: VectorItem, index: WordIndex, progress: Progress) -> None:
    """Given the rows and contexts in the draft's folder, add its words, each word's mean vector and the facts."""
    occurrences = Occurrences(draft.folder)
    lengths = _lengths(occurrences, progress)
    # Padding may well be most of the rows, so it has no say in what is usual.
    of_words = lengths[index.rows]
    usual = np.median(of_words[of_words > 0]) if of_words.any() else 0
    is_usable = (lengths > 0) & (lengths <= OUTLIER_LENGTH * usual)
    words = index.save(draft.folder, is_usable)
    if set_aside := index.row_count - int(occurrences.belongs_to_a_word().sum()):
        draft.facts.notes.append(
            f"Set aside {counted(set_aside, 'row')}: special tokens, blanks, zeros, or rows over {OUTLIER_LENGTH} "
            "times the median length. They get codes, but count in no base, label, example or figure."
        )
    with TemporaryFile(dir=draft.folder.parent) as scratch:
        means = np.memmap(scratch, np.float32, "w+", shape=(len(words), occurrences.matrix.shape[1]))
        _fill_means(occurrences, means, progress)
        save_vectors(draft, words, means)
    draft.facts.rows, draft.facts.sentences, draft.facts.unit = index.row_count, index.sentence_count, index.unit


def _lengths(occurrences: Occurrences, progress: Progress) -> Floats:
    count, dimensions = occurrences.matrix.shape
    lengths = np.empty(count, np.float32)
    progress.stage("Checking the rows", count)
    for block in blocks(count, rows_per_batch(dimensions)):
        with np.errstate(over="ignore", invalid="ignore"):
            lengths[block] = row_lengths(occurrences.matrix[block])
        progress.advance(block.stop - block.start)
    if not (is_sound := lengths < MAX_LENGTH).all():
        row = int(is_sound.argmin())
        place = f"Row {row + 1:,}, of {excerpt(occurrences[row].spelling)},"
        raise InputError("NaN or infinity", f"{place} holds NaN or infinity, or is over 1e19 long.")
    return lengths


def _fill_means(occurrences: Occurrences, means: Floats, progress: Progress) -> None:
    """Reads the rows in order, since they may not fit in memory."""
    rows, bounds = occurrences.rows_of(np.arange(len(means)))
    shares = np.repeat(1 / occurrences.counts.astype(np.float32), occurrences.counts)
    by_row = sparse.csc_array((shares, rows, bounds), shape=(len(occurrences), len(means))).tocsr()
    progress.stage("Averaging each word's rows", len(occurrences))
    for block in blocks(len(occurrences), 4 * rows_per_batch(means.shape[1])):
        part = by_row[block]
        words, places = np.unique(part.indices, return_inverse=True)
        weights = sparse.csr_array((part.data, places, part.indptr), shape=(part.shape[0], len(words)))
        means[words] += weights.T @ occurrences.matrix[block].astype(np.float32, copy=False)
        progress.advance(part.shape[0])
