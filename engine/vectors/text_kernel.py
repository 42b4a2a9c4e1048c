"""A fast path for ordinary lines of text vectors. It gives what `float` gives, or leaves the line to Python."""

import numpy as np
from numpy.typing import NDArray

from engine.core.arrays import Floats, Ints
from engine.core.kernels import kernel

_NEWLINE, _RETURN, _TAB, _SPACE, _PLUS, _MINUS, _POINT, _ZERO, _NINE, _E, _CAPITAL_E = b"\n\r\t +-.09eE"
_POWERS = np.array([float(10**power) for power in range(64)])
_FULL_MANTISSA = 10**17
# Well above the error of three roundings in double precision.
_DOUBT = 1e-15
_ONE = np.uint64(1)


def scan_lines(block: bytes, rows: Floats, separator: bytes, has_words: bool) -> list[list[int]]:
    """Fill a row for each line that is not blank, and give its start, the end of its word or -1, and its end."""
    spans = np.empty((len(rows), 3), np.int64)
    # Every loop in the kernel stops at a line feed, which spares it all checks of bounds.
    data = np.frombuffer(block if block.endswith(b"\n") else block + b"\n", np.uint8)
    found: list[list[int]] = spans[: _scan(data, rows, spans, ord(separator), has_words)].tolist()
    return found


@kernel()
def _scan(data: NDArray[np.uint8], rows: Floats, spans: Ints, separator: int, has_words: bool) -> int:
    count, needs_mark = 0, separator > _SPACE
    lowest_in_word = _SPACE if separator == _SPACE else 0
    at = np.uint64(0)  # Unsigned, or numba tests each index for being negative.
    while at < np.uint64(len(data)) and count < len(rows):
        start = at
        while data[at] != _NEWLINE and (data[at] == _SPACE or _TAB <= data[at] <= _RETURN):
            at += _ONE
        is_blank, at = data[at] == _NEWLINE, start
        while has_words and data[at] != separator and data[at] != _NEWLINE and data[at] >= lowest_in_word:
            at += _ONE
        word_end, filled = at, 0
        while (word_end > start or not has_words) and filled < rows.shape[1]:
            if filled or has_words:
                if not (data[at] == separator or (not needs_mark and (data[at] == _SPACE or data[at] == _TAB))):
                    break
                at += _ONE
            while data[at] == _SPACE or data[at] == _TAB:
                at += _ONE
            # Signs are random, so they are handled without a branch.
            negative = data[at] == _MINUS
            at += np.uint64(negative)
            first, mantissa, exponent = at, 0, 0
            while _ZERO <= data[at] <= _NINE and mantissa < _FULL_MANTISSA:
                mantissa = 10 * mantissa + (int(data[at]) - _ZERO)
                at += _ONE
            if at == first:
                break
            if data[at] == _POINT:
                at += _ONE
                while _ZERO <= data[at] <= _NINE:
                    if mantissa < _FULL_MANTISSA:
                        mantissa = 10 * mantissa + (int(data[at]) - _ZERO)
                        exponent -= 1
                    at += _ONE
            if data[at] == _E or data[at] == _CAPITAL_E:
                at += _ONE
                sign = -1 if data[at] == _MINUS else 1
                at += np.uint64(data[at] == _MINUS or data[at] == _PLUS)
                first, power = at, 0
                while _ZERO <= data[at] <= _NINE and power < 1000:
                    power = 10 * power + (int(data[at]) - _ZERO)
                    at += _ONE
                if at == first:
                    break
                exponent += sign * power
            if not -len(_POWERS) < exponent <= 0:
                break
            value = mantissa / _POWERS[-exponent] * (1 - 2 * negative)
            if np.float32(value * (1 - _DOUBT)) != np.float32(value * (1 + _DOUBT)):
                break
            rows[count, filled] = value
            filled += 1
        is_ordinary = filled == rows.shape[1]
        while data[at] != _NEWLINE:
            if not (data[at] == _SPACE or _TAB <= data[at] <= _RETURN):
                is_ordinary = False
            at += _ONE
        if not is_blank:
            spans[count, 0], spans[count, 2] = start, at
            spans[count, 1] = np.int64(word_end) if is_ordinary else -1
            count += 1
        at += _ONE
    return count
