"""The text that a tokenizer's tokens spell, where only the tokens are at hand."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Literal

from engine.models.context import Context, Span

# How tokens show where words part: by being words, by marks for spaces, or as GPT-2's printable bytes.
Spelling = Literal["words", "spaces", "bytes"]

_BYTE = re.compile(r"<0x[0-9A-Fa-f]{2}>")
_SPACE_MARKS = str.maketrans("Ġ▁Ċ", "  \n")
# CLIP marks the end of a word instead of its start.
_WORD_END = "</w>"
_MARKED = re.compile(rf"\0(?:[Ġ▁]| +[^\s\0]|{_BYTE.pattern})|{_WORD_END}\0")
# What the decoders give for part of a character.
_PART = "\ufffd"
_LONGEST_RUN = 64


def usual_spelling(lists: Sequence[Sequence[str]]) -> Spelling:
    """That of a file. A list such as ["un", "tied"] is too short to show it."""
    counts = Counter(map(_spelling_of, lists))
    if counts["words"] >= len(lists) / 5:
        return "words"
    return "bytes" if counts["bytes"] > 4 * counts["spaces"] else "spaces"


def join_tokens(tokens: Sequence[str], usual: Spelling) -> Context:
    """The sentence, with a span for each token. Tokens that hold parts of one character each span it."""
    if usual == "bytes" and _printable_bytes().issuperset("".join(tokens)):
        return _join_pieces(tokens, is_bytes=True)
    if usual != "words" or _is_marked(tokens):
        return _join_pieces(tokens, is_bytes=_spelling_of(tokens) == "bytes")
    text, spans = "", list[Span]()
    for token in tokens:
        is_piece = token.startswith("##") and len(token) > 2
        text += token[2:] if is_piece else f" {token}" if text else token
        spans.append((len(text) - len(token) + 2 * is_piece, len(text)))
    return Context(text, spans)


@lru_cache(maxsize=1 << 17)
def unmarked(token: str) -> str:
    """A lone token as it stands in its sentence."""
    return join_tokens([token], usual_spelling([[token]])).sentence.strip()


def _is_marked(tokens: Sequence[str]) -> bool:
    return bool(_MARKED.search("\0".join(["", *tokens, ""])))


def _spelling_of(tokens: Sequence[str]) -> Spelling:
    is_marked = _is_marked(tokens)
    text = "".join(token for token in tokens if token.isascii() or not _is_special(token))
    if not text.isascii() and _printable_bytes().issuperset(text):
        decoded = _decode([text], is_bytes=True)
        broken = decoded.count(_PART)
        # Real words such as “café” are printable bytes too, but spell no characters.
        if len(decoded) - len(decoded.encode("ascii", "ignore")) > 2 * broken or (is_marked and not broken):
            return "bytes"
    return "spaces" if is_marked else "words"


def _join_pieces(tokens: Sequence[str], is_bytes: bool) -> Context:
    text, spans, needs_space = "", list[Span](), False
    # The tokens whose last character is unfinished, and the text before them.
    run, settled = tuple[str, ...](), ""
    for token in tokens:
        spaces, piece, is_special, is_unfinished, ends_word = _piece(is_bytes, token)
        if run and not is_special and (is_bytes or is_unfinished) and len(run) < _LONGEST_RUN:
            _, piece, _, is_unfinished, _ = _piece(is_bytes, *run, token)
            start, text = len(text) - 1, settled + piece
        else:
            if text:
                text += " " if needs_space or is_special else spaces
            run, settled, start = (), text if is_unfinished else "", len(text)
            text += piece
        spans.append((start, len(text)))
        run, needs_space = (*run, token) if is_unfinished else (), ends_word
    return Context(text, spans)


@lru_cache(maxsize=1 << 17)
def _piece(is_bytes: bool, *run: str) -> tuple[str, str, bool, bool, bool]:
    """Its leading spaces and its text, and whether it is special, stops inside a character, or ends a word."""
    if _is_special(run[0]):
        return "", run[0], True, False, True
    tokens = [token.removesuffix(_WORD_END) for token in run]
    needs_decoder = is_bytes or bool(_BYTE.fullmatch(run[0]))
    text = _decode(tokens, is_bytes) if needs_decoder else tokens[0].translate(_SPACE_MARKS)
    if is_unfinished := needs_decoder and text.endswith(_PART):
        text = text.rstrip(_PART) + _PART
    piece = text.lstrip(" ")
    return text.removesuffix(piece), piece, False, is_unfinished, run[-1].endswith(_WORD_END)


def _is_special(token: str) -> bool:
    is_bracketed = len(token) > 2 and token[0] + token[-1] in ("<>", "[]")
    return is_bracketed and not (_BYTE.fullmatch(token) or token.endswith(_WORD_END))


def _decode(tokens: list[str], is_bytes: bool) -> str:
    from tokenizers import decoders  # Every import of vectors loads this file, and few need the library.

    return str((decoders.ByteLevel() if is_bytes else decoders.ByteFallback()).decode(tokens))


@cache
def _printable_bytes() -> frozenset[str]:
    from tokenizers.pre_tokenizers import ByteLevel

    return frozenset(ByteLevel.alphabet())
