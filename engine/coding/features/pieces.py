"""A model's tokens, however a file spells them, and the sentences that they make."""

import codecs
import re
from collections.abc import Iterable, Sequence
from typing import Any

from engine.models.context import Context, Span
from engine.models.special_tokens import USUAL_SPECIAL_TOKENS

# GPT-2 and its kind write each byte as a character: as itself if that is printable, or else as one from Ā on.
_PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
_BYTES = {chr(byte): byte for byte in _PRINTABLE}
_BYTES |= {chr(256 + place): byte for place, byte in enumerate(sorted(set(range(256)).difference(_PRINTABLE)))}
# SAEDashboard, and so Neuronpedia, decodes these and leaves other bytes as they are.
_BLANKS = str.maketrans("ĠĊĉ", " \n\t")
_PART = "\ufffd"


class Pieces:
    """A piece's number is its token's id. Text that the model has no token for gets a number after those."""

    def __init__(self, tokenizer: Any, count: int) -> None:
        self._tokenizer = tokenizer
        self.count = count
        self._bytes, self._special = list[bytes](), set[int]()
        decoded, spelled, self._others = dict[str, int](), dict[str, int](), dict[str, int]()
        for number in range(count):
            token = tokenizer.id_to_token(number) or ""
            # A decoder drops the space in front of a first token, but not that of a second.
            once, twice = (tokenizer.decode([number] * times, skip_special_tokens=False) for times in (1, 2))
            text = twice[len(once) :] if token else ""
            self._bytes.append(_bytes_of(token) if _PART in text else text.encode())
            spelled[token] = spelled[token.translate(_BLANKS)] = number
            if USUAL_SPECIAL_TOKENS.fullmatch(token):
                self._special.add(number)
                text = token
            decoded[once if _PART in text else text] = -1 if _PART in text else number
        decoded |= {text: self._other(text) for text, number in decoded.items() if number < 0}
        # WordPiece marks the pieces that do not start a word, so its “a” is a word, and another tokenizer's is not.
        is_wordpiece = "a" in spelled and self._bytes[spelled["a"]] == b" a"
        self._spellings = (decoded, decoded | spelled)[:: -1 if is_wordpiece else 1]
        self._marks_words = is_wordpiece

    def numbers(self, tokens: Sequence[str]) -> list[int]:
        """Those of one example's tokens, which may be decoded, or as the vocabulary spells them."""
        for known in self._spellings[self._marks_words and any(token[:1] == " " for token in tokens) :]:
            if None not in (numbers := list(map(known.get, tokens))):
                return numbers  # type: ignore[return-value]
        known = max(self._spellings, key=lambda each: sum(map(each.__contains__, tokens)))
        return [known[token] if token in known else self._other(token) for token in tokens]

    def inner(self, numbers: Sequence[int]) -> slice:
        """What is left without the start tokens and padding at either end."""
        start, end = 0, len(numbers)
        while start < end and numbers[start] in self._special:
            start += 1
        while start < end and numbers[end - 1] in self._special:
            end -= 1
        return slice(start, end)

    def context(self, numbers: Iterable[int]) -> Context:
        """The pieces end to end. A span leaves out the space in front, and parts of one character each span it."""
        decoder, text, spans = codecs.getincrementaldecoder("utf-8")("replace"), "", list[Span]()
        for part in map(self._bytes.__getitem__, numbers):
            is_plain = part.isascii() and not (spans and spans[-1][1] > len(text))
            text += (piece := part.decode() if is_plain else decoder.decode(part))
            is_unfinished = not is_plain and bool(decoder.getstate()[0])
            spans.append((len(text) - len(piece.lstrip()), len(text) + is_unfinished))
        return Context(text + decoder.decode(b"", final=True), spans)

    def misfit(self, examples: Iterable[Sequence[int]]) -> float:
        """The share of these pieces that the tokenizer would not cut from their text."""
        missed = total = 0
        for context in map(self.context, examples):
            text = context.sentence
            own = {(end - len(text[start:end].lstrip()), end) for start, end in self._tokenizer.encode(text).offsets}
            # A window may begin or end within a word, and some files cannot show parts of characters.
            spans = [span for span in context.spans[1:-1] if (part := text[slice(*span)]) and _PART not in part]
            missed, total = missed + sum(span not in own for span in spans), total + len(spans)
        return missed / max(total, 1)

    def _other(self, text: str) -> int:
        if text not in self._others:
            self._others[text] = len(self._bytes)
            self._special.update([len(self._bytes)] if USUAL_SPECIAL_TOKENS.fullmatch(text) else [])
            self._bytes.append(text.encode(errors="replace"))
        return self._others[text]


def _bytes_of(token: str) -> bytes:
    """Of a token that holds part of a character."""
    if found := re.fullmatch("<0x([0-9A-F]{2})>", token):
        return bytes.fromhex(found[1])
    return bytes(map(_BYTES.__getitem__, token)) if _BYTES.keys() >= set(token) else token.encode()
