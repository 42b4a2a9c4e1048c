"""Running a model over a text a chunk at a time, from where an earlier try stopped."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from engine.core.errors import InputError
from engine.core.progress import Progress
from engine.models.context import Context
from engine.store.partial_arrays import PartialArrays

if TYPE_CHECKING:
    from engine.models.model import Model

# Sentences are sorted by length within a chunk, and a killed job loses the chunk that it was on.
CHUNK_CHARACTERS = 120_000
CHUNK_BYTES = 256 << 20
# So many show whether a lower precision is good enough.
TRIAL_SENTENCES = 16

# What to add to each file for a chunk, given also which of the pass's rows it has.
Keep = Callable[[list[Context], slice], Mapping[str, NDArray[Any]]]


def run_model(
    model: "Model", contexts: Iterable[Context], keep: Keep, partial: PartialArrays, progress: Progress, sets: int = 1
) -> None:
    end = 0
    for chunk in _chunks(contexts, CHUNK_BYTES // (4 * sets * model.dimensions)):
        rows = slice(end, end := end + sum(len(context.spans) for context in chunk))
        if partial.done < end:
            arrays = keep(chunk, rows)
            # Weights may be mapped from their file, so that writing to it changes even a model that is loaded.
            if not model.files.are_unchanged():
                raise InputError("The model changed", f"{model.files.name} changed while it was running. Try again.")
            partial.append(arrays, end)
        progress.done = end


def stage_name(work: str, partial: PartialArrays) -> str:
    return f"{work}, from where it stopped" if partial.done else work


def _chunks(contexts: Iterable[Context], most_rows: int) -> Iterator[list[Context]]:
    chunk, characters, rows = [], 0, 0
    for context in contexts:
        chunk.append(context)
        characters, rows = characters + len(context.sentence), rows + len(context.spans)
        if characters >= CHUNK_CHARACTERS or rows >= most_rows:
            yield chunk
            chunk, characters, rows = [], 0, 0
    if chunk:
        yield chunk
