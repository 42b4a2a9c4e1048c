"""The offsets in a user's contexts, which count characters or, where their heading says so, bytes of UTF-8."""

import re
from collections import Counter
from contextlib import suppress
from typing import Any

from engine.core.errors import InputError
from engine.models.context import Span
from engine.vectors.batches import excerpt

BYTES_ADVICE = "The offsets seem to count bytes. If so, name them “byte_start” and “byte_end”, or “byte_spans”."


class ByteEvidence:
    """Whether offsets that were taken for characters would mark out words better as bytes."""

    def __init__(self) -> None:
        self._counts = Counter[str]()

    def add(self, sentence: str, span: Span) -> None:
        counts = self._counts
        # Offsets that once cut a character are no bytes, and most files soon show that.
        if counts["cuts"] or sentence[: span[1]].isascii():
            return
        counts["spans"] += 1
        counts["characters"] += _is_word(sentence, *span)
        try:
            counts["bytes"] += _is_word(sentence, *_in_characters(sentence, span))
        except LookupError:
            counts["cuts"] += 1

    def check(self) -> None:
        counts = self._counts
        if not counts["cuts"] and counts["bytes"] > max(counts["characters"], counts["spans"] / 2):
            raise InputError("Bad contexts", f"{BYTES_ADVICE} If not, name them “char_start” or “char_spans”.")


def spans_at(sentence: str, fields: dict[str, Any], name: str, word: str | None, evidence: ByteEvidence) -> list[Span]:
    """The characters that the field `name` gives. LookupError with the cause if it gives none."""
    in_bytes, end = name.startswith("byte"), fields.get("end")
    if name.endswith("spans"):
        spans = _pairs(fields[name])
    elif end not in (None, ""):
        spans = [(whole_number(fields[name]), whole_number(end))]
    elif word:
        spans = [(start := whole_number(fields[name]), start + len(word.encode() if in_bytes else word))]
    else:
        raise LookupError(f"it has a “{name}”, but neither an “end” nor a “word”.")
    if in_bytes:
        return [_in_characters(sentence, span) for span in spans]
    for start, end in spans:
        if not 0 <= start <= end <= len(sentence):
            advice = f" {BYTES_ADVICE}" * (0 <= start <= end <= len(sentence.encode(errors="replace")))
            raise LookupError(f"{start} to {end} is outside the sentence of {len(sentence)} characters.{advice}")
        if not (word or name.startswith("char") or sentence.isascii()):
            evidence.add(sentence, (start, end))
    return spans


def whole_number(value: Any) -> int:
    with suppress(ValueError):
        if float(value).is_integer():
            return int(float(value))
    raise LookupError(f"{excerpt(str(value))} is not a whole number.")


def _pairs(value: Any) -> list[Span]:
    """From one pair or a list of them, which a table holds as text such as “(4, 8)” or “4:8”."""
    if isinstance(value, list) and all(isinstance(each, list) for each in value):
        return [(whole_number(start), whole_number(end)) for start, end in value]
    numbers = re.findall(r"(?<!\d)-?[\d.]+|[\d.]+", value) if isinstance(value, str) else value
    if not isinstance(numbers, list) or not numbers or len(numbers) % 2:
        raise LookupError(f"{excerpt(str(value))} is not a pair of offsets.")
    return list(zip(map(whole_number, numbers[::2]), map(whole_number, numbers[1::2]), strict=True))


def _in_characters(sentence: str, span: Span) -> Span:
    data, (start, end) = sentence.encode(errors="replace"), span
    if not 0 <= start <= end <= len(data):
        raise LookupError(f"{start} to {end} is outside the sentence of {len(data)} bytes.")
    try:
        return len(data[:start].decode()), len(data[:end].decode())
    except UnicodeDecodeError:
        raise LookupError(f"bytes {start} to {end} begin or end inside a character.") from None


def _is_word(sentence: str, start: int, end: int) -> bool:
    edges = sentence[max(start - 1, 0) : start + 1], sentence[end - 1 : end + 1]
    is_cut = any(len(edge) == 2 and edge.isalnum() for edge in edges)
    return not (is_cut or sentence[end - 1].isspace())
