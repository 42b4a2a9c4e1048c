"""The values of a JSON Lines file, or the items of a JSON list, one at a time."""

import ast
import codecs
import io
import json
import re
from collections.abc import Callable, Iterator
from itertools import count
from typing import IO, Any

from engine.core.errors import InputError
from engine.files.lines import read_lines

MAX_VALUE_BYTES = 256 << 20

_CHUNK_BYTES = 1 << 20
_MAX_PYTHON_LIST = 16 << 20
# Text may start with a bracket too, as in “[1] Notes”, “[2019, March]” and “[CLS] the”.
_START = re.compile(
    r'\{\s*("[^\n]*?"\s*:|\}\s*$)|\[\s*"[^\n]*\Z|\[\n(true|false|[-\d.e]+)[,\n]'
    r'|\[[\s\[]*(\{\s*["}]|("(\\.|[^"\\])*+"|null)\s*[,\]]|[-\d.eE]+\s*,\s*([-\d"\[]|null|NaN))'
)
_AFTER_ITEM = re.compile(r"\s*([,\]])\s*")


def is_json(start: bytes) -> bool:
    if not _START.match(text := start.decode("utf-8-sig", "replace").lstrip()):
        return False
    try:  # Prose may follow what only looked like a list, as in “[1, 2] show that”.
        return text[0] == "{" or not re.match(r"\s*\w", text[json.JSONDecoder().raw_decode(text)[1] :])
    except (ValueError, RecursionError):  # It is longer than its start, or has a fault that reading will report.
        return True


def json_values(stream: "io.BufferedReader[Any]") -> tuple[str, Iterator[tuple[int, Any]]]:
    """What the values' numbers count, “Line” or “Item”, and the numbered values. A lone object is one value."""
    first, _, rest = stream.peek().removeprefix(codecs.BOM_UTF8).lstrip().partition(b"\n")
    if first.rstrip().endswith((b"}", b"]")) and rest.strip():
        lines = ((number, line) for number, line in read_lines(stream) if line.strip())
        return "Line", ((number, parse_json(line, f"Line {number:,}")) for number, line in lines)
    return "Item", _items(stream, is_list=first.startswith(b"["))


def python_list(text: str) -> list[str] | None:
    """The words of a list as Python prints it, such as `['she', 'her']`."""
    if len(text) > _MAX_PYTHON_LIST or not (found := re.fullmatch(r"(?s)\s*(?:\w+\s*=\s*)?([\[({]\s*['\"].*)", text)):
        return None
    # NumPy prints no commas, and Python would join the strings.
    try:
        words = ast.literal_eval(re.sub(r"(?<=[^\[({,\s]')\s+(?=')", ",", "[" + found[1].rstrip()[1:-1] + "]"))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None
    return list(words) if all(isinstance(word, str) for word in words) else None


def parse_json(text: str, place: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise _not_json(place, error) from None


def _items(stream: IO[bytes], is_list: bool) -> Iterator[tuple[int, Any]]:
    """The items of a list that may be larger than memory, or else objects that follow each other."""
    read, decode = codecs.getreader("utf-8-sig")(stream).read, json.JSONDecoder().raw_decode
    after = _AFTER_ITEM if is_list else re.compile(r"()\s*")
    text, at = _read(read, _CHUNK_BYTES).lstrip()[is_list:].lstrip(), 0
    for number in count(1):
        while True:
            try:
                value, end = decode(text, at)
                if mark := after.match(text, end):
                    break
                fault: Exception = ValueError("a comma or the closing bracket is missing")
            except (ValueError, RecursionError) as error:
                fault = error
            if len(text) - at > MAX_VALUE_BYTES:
                raise InputError("File too large", f"Item {number:,} is not JSON, or is over the limit of 256 MB.")
            more = _read(read, max(_CHUNK_BYTES, len(text) - at))
            if not (more or is_list or text[at:]):
                return
            if not more:
                raise _not_json(f"Item {number:,}", fault)
            text, at = (text[at:] + more).lstrip(), 0
        yield number, value
        at = mark.end()
        if mark[1] == "]":
            if text[at:] or _read(read, _CHUNK_BYTES).strip():
                raise _not_json("The file", ValueError("more follows its list"))
            return


def _read(read: Callable[[int], str], size: int) -> str:
    try:
        return read(size)
    except UnicodeDecodeError:
        raise InputError("Not UTF-8 text", "The JSON is not UTF-8 text. Save it as UTF-8.") from None


def _not_json(place: str, error: Exception) -> InputError:
    cause = getattr(error, "msg", error)
    return InputError("Bad JSON", f"{place} is not valid JSON ({cause}). Mend it, or copy the file again if cut short.")
