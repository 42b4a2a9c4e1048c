"""A user's file that says, for each row of a matrix, which word of which sentence it is."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice, pairwise
from pathlib import Path
from typing import IO, Any, Literal

import numpy as np

from engine.core.errors import InputError
from engine.files.delimited import read_lines, read_rows
from engine.models.context import Context, Span
from engine.vectors.batches import excerpt
from engine.vectors.occurrences import Occurrences

Record = Mapping[str, Any]

_OTHER_NAMES = {
    **dict.fromkeys(("text", "context"), "sentence"),
    **dict.fromkeys(("token", "target"), "word"),
    "words": "tokens",
    "index": "position",
}
_FORMS = "Give a “sentence” with a “word”, a “position” or a “start” and “end”; or a list of “tokens”."
_HEAD_BYTES = 1 << 16
_TITLE_LINES = 5
_TOKEN = re.compile(r"\S+")
_SPACE_MARKS = str.maketrans("Ġ▁Ċ", "  \n")


def read_contexts(stream: IO[bytes], start: bytes, whole_lines: bool) -> Iterator[Context]:
    """`start` is the file's first bytes. A line of plain text has a row for each token, or one if `whole_lines`."""
    if (form := _form(start)) == "text":
        lines = ((f"Line {number:,}", line.strip()) for number, line in read_lines(stream) if line.strip())
        return _joined(
            (place, {"sentence": line} if whole_lines else {"tokens": line.split()}) for place, line in lines
        )
    return _joined(_table_records(stream) if form == "table" else _json_records(stream, form == "JSON"))


def write_contexts(occurrences: Occurrences, path: Path) -> None:
    """JSON Lines that `read_contexts` reads back: each sentence, with the span of each of its rows."""
    sentences, spans = occurrences.places[0], occurrences.places[1:].T
    bounds = [0, *(np.flatnonzero(np.diff(sentences)) + 1).tolist(), len(sentences)]
    with path.open("w", encoding="utf-8", newline="") as file:
        for first, last in pairwise(bounds):
            record = {"sentence": occurrences.sentence(sentences[first]), "spans": spans[first:last].tolist()}
            file.write(json.dumps(record, ensure_ascii=False) + "\n")


def is_plain_text(start: bytes) -> bool:
    return _form(start) == "text"


def _form(start: bytes) -> Literal["JSON", "JSON Lines", "table", "text"]:
    head = start[:_HEAD_BYTES].decode("utf-8-sig", "replace").lstrip()
    if re.match(r"\[\s*[{\[\n]", head):
        return "JSON"
    if re.match(r'[{\[]\s*"', head):
        return "JSON Lines"
    lines = list(islice(filter(str.strip, head.splitlines()), _TITLE_LINES))
    if any(_is_header(re.split(r"[\t,;|]", line)) for line in lines):
        return "table"
    if lines and all("\t" in line.strip() for line in lines):
        message = "The contexts have columns but no header. Name them on the first line, such as “word” and “sentence”."
        raise InputError("Header needed", message)
    return "text"


def join_tokens(tokens: Sequence[str]) -> Context:
    """The sentence that some tokens spell, reading the marks that tokenizers put on pieces."""
    marks_spaces = any(token.startswith(("Ġ", "▁", " ")) for token in tokens)
    text, spans, after_special = "", [], False
    for token in tokens:
        is_special = len(token) > 2 and token[0] + token[-1] in ("<>", "[]")
        if marks_spaces:
            piece = token.translate(_SPACE_MARKS)
            piece = f" {piece.lstrip(' ')}" if is_special or after_special else piece
        else:
            piece = token[2:] if token.startswith("##") and len(token) > 2 else f" {token}"
        text += piece if text else piece.lstrip(" ")
        spans.append((len(text) - len(piece.lstrip(" ")), len(text)))
        after_special = is_special
    return Context(text, spans)


def _name(heading: str) -> str:
    name = heading.strip(' "#').lower()
    return _OTHER_NAMES.get(name, name)


def _is_header(cells: Iterable[str]) -> bool:
    return "sentence" in map(_name, cells)


def _json_records(stream: IO[bytes], is_one_list: bool) -> Iterator[tuple[str, Record]]:
    def parse(place: str, text: str | bytes) -> Any:
        try:
            return json.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError("Bad contexts", f"{place} is not JSON: {error}.") from error

    if is_one_list:
        values = ((f"Entry {n:,}", value) for n, value in enumerate(parse("The file", stream.read()), 1))
    else:
        values = ((f"Line {n:,}", parse(f"Line {n:,}", line)) for n, line in read_lines(stream) if line.strip())
    for place, value in values:
        if isinstance(value, dict):
            yield place, {_name(key): each for key, each in value.items()}
        elif isinstance(value, str) or _are_sentences(value):
            yield from ((place, {"sentence": each}) for each in ([value] if isinstance(value, str) else value))
        else:
            yield place, {"tokens": value}


def _are_sentences(value: Any) -> bool:
    """A bare list holds tokens, unless nearly all of them are several words."""
    return isinstance(value, list) and sum(str(each).strip().count(" ") > 1 for each in value) > 0.8 * len(value)


def _table_records(stream: IO[bytes]) -> Iterator[tuple[str, Record]]:
    rows = read_rows(stream)
    names = next((list(map(_name, cells)) for _, cells in islice(rows, _TITLE_LINES) if _is_header(cells)), None)
    if names is None:
        raise InputError("Header needed", f"No header of the contexts could be read. {_FORMS}")
    for number, cells in rows:
        record = dict(zip(names, cells, strict=False))
        if not record.get("sentence"):
            raise InputError("Bad contexts", f"Line {number:,} has no sentence.")
        if any(cells[len(names) :]):
            message = f"Line {number:,} does not match the header. Quote a sentence that holds the separator."
            raise InputError("Bad contexts", message)
        yield f"Line {number:,}", {name: cell for name, cell in record.items() if cell or name == "word"}


def _joined(records: Iterable[tuple[str, Record]]) -> Iterator[Context]:
    """Records in a row that have the same sentence share one copy of it."""
    current = Context("", [])
    for place, record in records:
        try:
            context = _context(record, current)
        except (TypeError, ValueError, AttributeError, OverflowError) as error:
            raise InputError("Bad contexts", f"{place} cannot be read. {_FORMS}") from error
        except LookupError as error:
            raise InputError("Bad contexts", f"{place}: {error.args[0]}") from error
        if context.sentence == current.sentence:
            current.spans.extend(context.spans)
            continue
        if current.spans:
            yield current
        current = context
    if current.spans:
        yield current


def _context(record: Record, before: Context) -> Context:
    sentence = record.get("sentence")
    if isinstance(record.get("tokens"), list) and record.keys().isdisjoint({"start", "spans"}):
        whole = join_tokens(record["tokens"])
        is_one = "word" in record or "position" in record
        return Context(whole.sentence, [_span(record, whole, before)]) if is_one else whole
    if not isinstance(sentence, str):
        raise TypeError
    if "spans" in record:
        return Context(sentence, [_inside(sentence, _number(start), _number(end)) for start, end in record["spans"]])
    tokens = [match.span() for match in _TOKEN.finditer(sentence)] if "position" in record else []
    return Context(sentence, [_span(record, Context(sentence, tokens), before)])


def _span(record: Record, tokens: Context, before: Context) -> Span:
    sentence = tokens.sentence
    word: Any = record.get("word")
    if "start" in record:
        start = _number(record["start"])
        start, end = _inside(sentence, start, _number(record["end"]) if "end" in record else start + len(word))
    elif "position" in record:
        if not 0 <= (position := _number(record["position"])) < len(tokens.spans):
            raise LookupError(f"the sentence has positions 0 to {len(tokens.spans) - 1}, not {position}.")
        start, end = tokens.spans[position]
        if word and (inner := sentence.find(word, start, end)) >= 0:
            start, end = inner, inner + len(word)
    elif word is not None:
        return _find(_unmarked(word), sentence, before.spans[-1][1] if sentence == before.sentence else 0)
    else:
        return 0, len(sentence)
    if word and sentence[start:end].strip().casefold() not in (word.strip().casefold(), _unmarked(word).casefold()):
        raise LookupError(f"the sentence has {excerpt(sentence[start:end])} there, not {excerpt(word)}. Count from 0.")
    return start, end


def _number(value: Any) -> int:
    with suppress(ValueError):
        if float(value).is_integer():
            return int(float(value))
    raise LookupError(f"{excerpt(str(value))} is not a whole number.")


def _inside(sentence: str, start: int, end: int) -> Span:
    if not 0 <= start <= end <= len(sentence):
        raise LookupError(f"{start} to {end} is outside the sentence, which has {len(sentence)} characters.")
    return start, end


def _unmarked(token: str) -> str:
    return token.translate(_SPACE_MARKS).removeprefix("##").strip()


def _find(word: str, sentence: str, after: int) -> Span:
    """The next use of the word, by preference a whole one."""
    for is_whole, first in ((True, after), (True, 0), (False, after), (False, 0)):
        # A pattern for each word would be compiled millions of times.
        text, wanted = (sentence, word) if len(sentence.lower()) != len(sentence) else (sentence.lower(), word.lower())
        start = text.find(wanted, first)
        while start >= 0:
            end = start + len(wanted)
            if not is_whole or not (text[start - 1 : start].isalnum() or text[end : end + 1].isalnum()):
                return start, end
            start = text.find(wanted, start + 1)
    raise LookupError(f"{excerpt(word)} is not in its sentence.")
