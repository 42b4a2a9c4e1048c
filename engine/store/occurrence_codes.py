"""The codes of a run on occurrences, written as they come, since they may not fit in memory."""

from collections.abc import Iterable

import numpy as np

from engine.coding.occurrence_defaults import POOLED_PER_WORD
from engine.core.arrays import Sparse
from engine.core.errors import InputError
from engine.core.progress import Progress
from engine.files.array_files import growing_array
from engine.store.run import OCCURRENCE_CODES, Run, save_codes

# SciPy would copy mapped indices whole to give them the wider type that more would need.
_MAX_ENTRIES = 2**31 - 1


def save_occurrence_codes(run: Run, parts: Iterable[Sparse], progress: Progress) -> None:
    """Stream every row's code to the draft run, then add each base's examples, each word's code and the facts."""
    from engine.coding.example_choice import choose_examples  # Loads numba, which relabelling does without.

    folder, facts, occurrences = run.item.folder, run.item.facts, run.occurrences
    assert occurrences is not None
    progress.stage("Encoding occurrences", len(occurrences))
    with (
        growing_array(folder / f"{OCCURRENCE_CODES}-data.npy", np.float32) as append_values,
        growing_array(folder / f"{OCCURRENCE_CODES}-indices.npy", np.int32) as append_bases,
        growing_array(folder / f"{OCCURRENCE_CODES}-indptr.npy", np.int32) as append_ends,
    ):
        append_ends(np.zeros(1))
        entries = 0
        for part in parts:
            if entries + part.nnz > _MAX_ENTRIES:
                message = f"A run holds at most {_MAX_ENTRIES:,} activations. Use fewer rows or fewer “nonzeros”."
                raise InputError("Too many activations", message)
            append_values(part.data)
            append_bases(part.indices)
            append_ends(entries + part.indptr[1:])
            entries, facts.bases = entries + part.nnz, int(part.shape[1])
            progress.advance(part.shape[0])
    facts.words, facts.per_word = len(occurrences.counts), POOLED_PER_WORD
    progress.stage("Choosing examples")
    choose_examples(run.row_codes, occurrences.belongs_to_a_word()).save(folder)
    progress.stage("Pooling each word's codes")
    save_codes(folder, run.pool(np.arange(facts.words), lambda rows: run.row_codes[rows]))
