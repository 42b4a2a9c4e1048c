"""Finds the fields of the dump's lines as spans of bytes, without making Python strings."""

import numpy as np

from engine.core.arrays import Ints
from engine.core.kernels import inner_kernel, kernel

# Each row has a span, which is a start and a stop, for each of these.
RELATION, START, END, START_LANGUAGE, END_LANGUAGE, WEIGHT = range(6)

_TAB, _NEWLINE, _SPACE, _HASH, _COMMA, _SLASH, _CLOSING_BRACE, _LETTER_C = b"\t\n #,/}c"
_WEIGHT_KEY = np.frombuffer(b'"weight":', np.uint8)
_SHORTEST_ROW = 16


def scan(block: bytes) -> tuple[Ints, int, int]:
    """Spans (rows × 6 × 2) in whole lines, the number of lines read, and where a malformed one starts, or -1.

    The span of an end that is not a term, and that of a missing weight, are empty.
    """
    text = np.frombuffer(block, np.uint8)
    # NumPy finds the tabs, newlines and NULs many bytes at a time, so the kernel need not see the rest.
    marks = np.flatnonzero(text <= _NEWLINE)
    spans = np.empty((len(marks) // 5, 6, 2), np.int32)
    rows, lines, fault = _scan(text, marks, spans, np.empty(8, np.int64))
    return spans[:rows], lines, fault


@kernel()
def _scan(text: Ints, marks: Ints, spans: Ints, tabs: Ints) -> tuple[int, int, int]:
    rows = lines = first = tab_count = 0
    for stop in marks:
        if text[stop] == 0:
            return rows, lines, first
        if text[stop] == _TAB:
            tabs[tab_count & 7] = stop
            tab_count += 1
        if text[stop] != _NEWLINE:
            continue
        following = stop + 1
        while stop > first and text[stop - 1] <= _SPACE:
            stop -= 1
        if stop > first and text[first] != _HASH:
            if tab_count != 4 or tabs[3] >= stop or text[stop - 1] != _CLOSING_BRACE or stop - first < _SHORTEST_ROW:
                return rows, lines, first
            spans[rows, RELATION, 0] = tabs[0] + 1
            spans[rows, RELATION, 1] = tabs[1]
            for side in range(2):
                start, slash, end = _find_term(text, tabs[1 + side] + 1, tabs[2 + side])
                spans[rows, START + side, 0] = start
                spans[rows, START + side, 1] = end
                spans[rows, START_LANGUAGE + side, 0] = start
                spans[rows, START_LANGUAGE + side, 1] = slash
            spans[rows, WEIGHT, 0], spans[rows, WEIGHT, 1] = _find_weight(text, tabs[3], stop)
            rows += 1
        lines += 1
        first, tab_count = following, 0
    return rows, lines, -1


@inner_kernel()
def _find_term(text: Ints, first: int, stop: int) -> tuple[int, int, int]:
    """Where `/c/en/dog/n` starts, and where `/c/en` and `/c/en/dog` stop."""
    if stop - first < 6 or text[first] != _SLASH or text[first + 1] != _LETTER_C or text[first + 2] != _SLASH:
        return first, first, first
    slash = first + 3
    while slash < stop and text[slash] != _SLASH:
        slash += 1
    end = slash + 1
    while end < stop and text[end] != _SLASH:
        end += 1
    if slash == first + 3 or end == slash + 1:
        return first, first, first
    return first, slash, end


@inner_kernel()
def _find_weight(text: Ints, first: int, stop: int) -> tuple[int, int]:
    """Search the JSON backwards, since the dump sorts its keys and the weight comes last."""
    key = stop - len(_WEIGHT_KEY)
    while key > first:
        matched = 0
        while matched < len(_WEIGHT_KEY) and text[key + matched] == _WEIGHT_KEY[matched]:
            matched += 1
        if matched == len(_WEIGHT_KEY):
            end = key + matched
            while text[end] != _COMMA and text[end] != _CLOSING_BRACE:
                end += 1
            return key + matched, end
        key -= 1
    return first, first
