"""Writing a run's coder and codes."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from engine.coding.coder import Coder
from engine.core.arrays import Sparse
from engine.core.errors import InputError
from engine.files.array_files import growing_array
from engine.store.items import RunItem
from engine.store.run import CSR_PARTS, DICTIONARY_FILE, WORD_CODES, map_codes

# SciPy would copy mapped indices whole to give them the wider type that more would need.
_MAX_ENTRIES = 2**31 - 1


def save_codes(folder: Path, parts: Iterable[Sparse], stem: str = WORD_CODES) -> Sparse:
    """Write blocks of codes as they come, since they may not fit in memory, and map the whole."""
    paths = [growing_array(folder / f"{stem}-{name}.npy", kind) for name, kind in CSR_PARTS.items()]
    entries = bases = 0
    with paths[0] as append_values, paths[1] as append_bases, paths[2] as append_ends:
        append_ends(np.zeros(1))
        for part in parts:
            if entries + part.nnz > _MAX_ENTRIES:
                message = f"A run holds at most {_MAX_ENTRIES:,} activations. Use fewer rows or fewer “nonzeros”."
                raise InputError("Too many activations", message)
            append_values(part.data)
            append_bases(part.indices)
            append_ends(entries + part.indptr[1:])
            entries, bases = entries + part.nnz, int(part.shape[1])
    return map_codes(folder, stem, bases)


def save_coder(draft: RunItem, coder: Coder) -> None:
    np.save(draft.folder / DICTIONARY_FILE, coder.dictionary)
    coder.transform.save(draft.folder)
    coder.save(draft.folder)
    draft.facts.has_dictionary, draft.facts.coder = True, coder.kind
    draft.facts.penalty, draft.facts.centred = getattr(coder, "penalty", None), coder.transform.mean is not None
    draft.facts.output_hook = getattr(coder, "output_hook", None)
