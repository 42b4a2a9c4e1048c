"""UTF-8 text, a line at a time."""

import io
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

from engine.core.errors import InputError
from engine.files.source import MAX_LINE_BYTES


def read_lines(stream: IO[bytes], cuts_long: bool = False) -> Iterator[tuple[int, str]]:
    """Yield the numbered lines of UTF-8 text, without their ends. `cuts_long` gives a long one in parts, by spaces."""
    text = io.TextIOWrapper(stream, encoding="utf-8-sig")
    number, rest = 1, ""
    try:
        while line := rest + text.readline(MAX_LINE_BYTES - len(rest)):
            rest, is_cut = "", len(line) == MAX_LINE_BYTES and not line.endswith("\n")
            if is_cut:
                line, space, rest = line.rpartition(" ")
                if not (cuts_long and space):
                    raise line_too_long(number)
            if "\0" in line:
                raise not_utf8(number)
            yield number, line.removesuffix("\n")
            number += not is_cut
    except UnicodeDecodeError as error:
        raise not_utf8(number + error.object[: error.start].count(b"\n")) from error
    finally:
        # The stream is the caller's to close, and may be closed already.
        with suppress(ValueError):
            text.detach()


def line_too_long(number: int) -> InputError:
    message = f"Line {number:,} is over the limit of {MAX_LINE_BYTES >> 20} MB. Check that this is the right file."
    return InputError("Line too long", message)


def not_utf8(number: int) -> InputError:
    advice = "Check that this is the right file, and save it as UTF-8 (in a spreadsheet, “CSV UTF-8”)."
    return InputError("Not UTF-8 text", f"Line {number:,} is not UTF-8 text. {advice}")
