"""Writing a run's coder and codes."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.coding.coder import Coder
from engine.core.arrays import Sparse
from engine.core.errors import InputError
from engine.core.progress import Progress
from engine.files.array_files import growing_array
from engine.store.items import RunItem
from engine.store.run import CSR_PARTS, DICTIONARY_FILE, WORD_CODES, code_files

# SciPy would copy mapped indices whole to give them the wider type that more would need.
_MAX_ENTRIES = 2**31 - 1


def save_codes(folder: Path, parts: Iterable[Sparse], stem: str = WORD_CODES, progress: Progress | None = None) -> None:
    """Write blocks of codes as they come, since they may not fit in memory."""
    with ExitStack() as stack:
        files = zip(code_files(stem), CSR_PARTS.values(), strict=True)
        appends, entries = [stack.enter_context(growing_array(folder / file, kind)) for file, kind in files], 0
        for number, part in enumerate(parts):
            for append, array in zip(appends, code_arrays(part, entries, not number), strict=True):
                append(array)
            entries += part.nnz
            if progress:
                progress.advance(part.shape[0])


def code_arrays(part: Sparse, entries: int, is_first: bool) -> list[NDArray[Any]]:
    """What a block of codes adds to each of their files, which hold so many entries before it."""
    check_entries(entries + part.nnz)
    arrays = part.data, part.indices, entries + part.indptr[0 if is_first else 1 :]
    return [np.asarray(array, kind) for array, kind in zip(arrays, CSR_PARTS.values(), strict=True)]


def check_entries(count: int) -> None:
    if count > _MAX_ENTRIES:
        message = f"A run holds at most {_MAX_ENTRIES:,} activations. Use fewer rows or fewer “nonzeros”."
        raise InputError("Too many activations", message)


def save_coder(draft: RunItem, coder: Coder) -> None:
    np.save(draft.folder / DICTIONARY_FILE, coder.dictionary)
    coder.transform.save(draft.folder)
    coder.save(draft.folder)
    draft.facts.has_dictionary, draft.facts.coder = True, coder.kind
    draft.facts.penalty, draft.facts.centred = getattr(coder, "penalty", None), coder.transform.mean is not None
    draft.facts.output_hook = getattr(coder, "output_hook", None)
