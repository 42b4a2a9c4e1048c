"""The one way in which occurrences get their files and facts."""

from tempfile import TemporaryFile

import numpy as np
from scipy import sparse

from engine.core.arrays import Bools, Floats, Ints, row_lengths
from engine.core.errors import InputError
from engine.core.progress import Progress
from engine.core.text import counted
from engine.core.threads import blocks
from engine.knowledge.terms import lowered
from engine.operations.vectors.saving import MAX_LENGTH, save_vectors
from engine.store.items import VectorItem
from engine.vectors.batches import excerpt, rows_per_batch
from engine.vectors.kept_rows import KEPT, LENGTHS_FILE, ROLES_FILE, SAMPLED, USABLE
from engine.vectors.occurrence_index import WordIndex
from engine.vectors.occurrences import Occurrences

# A language model's first position is tens of times longer than other rows, and would drag the mean with it.
OUTLIER_LENGTH = 8


def fold(spelling: str) -> str:
    """What spellings of one word share, in any language."""
    return lowered(spelling, "") or spelling


def finish_occurrences(draft: VectorItem, index: WordIndex, progress: Progress) -> None:
    """Given the rows and contexts in the draft's folder, add its words, each word's mean vector and the facts."""
    is_usable = _usable(draft, index, _lengths(Occurrences(draft.folder).matrix, progress))
    _add_words(draft, index, index.save(draft.folder, is_usable), progress)


def finish_sample(
    draft: VectorItem, index: WordIndex, lengths: Floats, is_sampled: Bools, is_kept: Bools, progress: Progress
) -> None:
    """The same where the folder has the directions of the kept rows alone."""
    is_usable = _usable(draft, index, lengths)
    np.save(draft.folder / LENGTHS_FILE, lengths)
    roles = is_usable * np.uint8(USABLE) | is_kept * np.uint8(KEPT) | is_sampled * np.uint8(SAMPLED)
    np.save(draft.folder / ROLES_FILE, roles)
    _add_words(draft, index, index.save(draft.folder, is_usable, is_kept), progress)
    draft.facts.kept_rows = int(np.count_nonzero(is_kept))


def _lengths(matrix: Floats, progress: Progress) -> Floats:
    lengths = np.empty(len(matrix), np.float32)
    progress.stage("Checking the rows", len(matrix))
    for block in blocks(len(matrix), rows_per_batch(matrix.shape[1])):
        with np.errstate(over="ignore", invalid="ignore"):
            lengths[block] = row_lengths(matrix[block])
        progress.advance(block.stop - block.start)
    return lengths


def check_lengths(occurrences: Occurrences, lengths: Floats, rows: Ints | range) -> None:
    if not (is_sound := lengths < MAX_LENGTH).all():
        row = int(rows[int(is_sound.argmin())])
        place = f"Row {row + 1:,}, of {excerpt(occurrences[row].spelling)},"
        raise InputError("NaN or infinity", f"{place} holds NaN or infinity, or is over 1e19 long.")


def _usable(draft: VectorItem, index: WordIndex, lengths: Floats) -> Bools:
    """A note counts the others."""
    check_lengths(Occurrences(draft.folder), lengths, range(len(lengths)))
    # Padding may well be most of the rows, so it has no say in what is usual.
    of_words = lengths[index.rows]
    usual = np.median(of_words[of_words > 0]) if of_words.any() else 0
    is_usable = np.zeros(len(lengths), bool)
    is_usable[index.rows] = (of_words > 0) & (of_words <= OUTLIER_LENGTH * usual)
    if set_aside := int(np.count_nonzero(~is_usable)):
        draft.facts.notes.append(
            f"Set aside {counted(set_aside, 'row')}: special tokens, blanks, zeros, or rows over {OUTLIER_LENGTH} "
            "times the median length. They get codes, but count in no base, label, example or figure."
        )
    return is_usable


def _add_words(draft: VectorItem, index: WordIndex, words: list[str], progress: Progress) -> None:
    occurrences = Occurrences(draft.folder)
    with TemporaryFile(dir=draft.folder.parent) as scratch:
        means = np.memmap(scratch, np.float32, "w+", shape=(len(words), occurrences.matrix.shape[1]))
        _fill_means(occurrences, means, progress)
        save_vectors(draft, words, means)
    draft.facts.rows, draft.facts.sentences, draft.facts.unit = index.row_count, index.sentence_count, index.unit


def _fill_means(occurrences: Occurrences, means: Floats, progress: Progress) -> None:
    """Reads the rows in order, since they may not fit in memory."""
    rows, bounds = occurrences.rows_of(np.arange(len(means)))
    shares = np.repeat(1 / occurrences.counts.astype(np.float32), occurrences.counts)
    by_row = sparse.csc_array((shares, rows, bounds), shape=(len(occurrences), len(means))).tocsr()
    rows = np.flatnonzero(np.diff(by_row.indptr))
    progress.stage("Averaging each word's rows", len(rows))
    for block in blocks(len(rows), 4 * rows_per_batch(means.shape[1])):
        part = by_row[rows[block]]
        words, places = np.unique(part.indices, return_inverse=True)
        weights = sparse.csr_array((part.data, places, part.indptr), shape=(part.shape[0], len(words)))
        means[words] += weights.T @ occurrences.matrix[rows[block]].astype(np.float32, copy=False)
        progress.advance(part.shape[0])
