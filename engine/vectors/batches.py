"""What every reader of vectors yields, and the limits that they share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from engine.core.arrays import Floats
from engine.core.errors import InputError
from engine.core.threads import blocks

MAX_DIMENSIONS = 65_536
MAX_WORDS = 10_000_000
MAX_WORD_BYTES = 100_000
BATCH_BYTES = 4 << 20


@dataclass(frozen=True)
class Batch:
    """Consecutive words of a file, and a row for each."""

    words: Sequence[str]
    rows: Floats
    # The words that were not UTF-8, with their bad bytes written as \xNN.
    escaped: frozenset[str] = frozenset()

    @classmethod
    def decode(cls, tokens: Sequence[bytes], rows: Floats) -> Self:
        words = [token.decode("utf-8", "backslashreplace") for token in tokens]
        escaped = (word for word, token in zip(words, tokens, strict=True) if "\\" in word and word.encode() != token)
        return cls(words, rows, frozenset(escaped))


def check_dimensions(dimensions: int) -> None:
    if not 0 < dimensions <= MAX_DIMENSIONS:
        message = f"The vectors have {dimensions:,} dimensions, and 1 to {MAX_DIMENSIONS:,} are allowed."
        raise InputError("Dimensions out of range", f"{message} Check that each row is one word's vector.")


def rows_per_batch(dimensions: int) -> int:
    check_dimensions(dimensions)
    return min(BATCH_BYTES // (4 * dimensions), 16_384)


def in_batches(words: Sequence[str], matrix: Floats) -> Iterator[Batch]:
    for block in blocks(len(words), rows_per_batch(matrix.shape[1])):
        yield Batch(words[block], matrix[block])


def first_rows(words: Sequence[str], seen: dict[str, None]) -> list[int]:
    """The places of the words that come for the first time, which are added to `seen` in their order."""
    places = []
    for place, word in enumerate(words):
        if word not in seen:
            seen[word] = None
            places.append(place)
    return places


def excerpt(text: str | bytes) -> str:
    """The start of a token or value, in quotes, for a message."""
    start = text[:41].decode("utf-8", "backslashreplace") if isinstance(text, bytes) else text[:41]
    return f"“{start[:40]}…”" if len(text) > 40 else f"“{start}”"


def miscounted(promised: int, found: int) -> InputError:
    if found > promised:
        message = f"Line 1 promises {promised:,} words, but more follow. Correct the count on that line."
    else:
        message = f"Line 1 promises {promised:,} words, but the file ends after {found:,}. Download or copy it again."
        if found:
            message += f" If it was shortened on purpose, set “limit” to {found}."
    return InputError("Wrong word count", message)
