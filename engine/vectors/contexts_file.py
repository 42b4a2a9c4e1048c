"""A user's file that says, for each row of a matrix, which word of which sentence it is."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from engine.core.errors import InputError
from engine.files.json_values import python_list
from engine.models.context import Context, Span
from engine.vectors.batches import excerpt
from engine.vectors.context_entries import FORMS, OTHERS, PLACES, SAMPLE_ENTRIES, Entry
from engine.vectors.occurrences import Occurrences
from engine.vectors.offsets import BYTES_ADVICE, ByteEvidence, spans_at, whole_number
from engine.vectors.text_columns import ColumnWriter
from engine.vectors.token_text import Spelling, join_tokens, unmarked, usual_spelling

_TOKEN = re.compile(r"\S+")


def contexts_of(entries: Iterable[Entry], whole_lines: bool, columns: ColumnWriter | None = None) -> Iterator[Context]:
    """A line has a row for each word, or one if `whole_lines`. Entries in a row share one copy of their sentence."""
    entries = iter(entries)
    sample = list(islice(entries, SAMPLE_ENTRIES))
    spelling = usual_spelling([list(map(str, tokens)) for _, fields in sample if (tokens := _tokens(fields))])
    current, evidence, last = Context("", []), ByteEvidence(), None
    for place, fields in chain(sample, entries):
        if "line" in fields:
            line = fields["line"]
            fields = {"sentence": line} if whole_lines or not isinstance(line, str) else {"tokens": line.split()}
        try:
            context = _context(fields, current, spelling, evidence)
        except (TypeError, ValueError, AttributeError, OverflowError) as error:
            raise InputError("Bad contexts", f"{place} cannot be read. {FORMS}") from error
        except LookupError as error:
            raise InputError("Bad contexts", f"{place}: {error.args[0]}") from error
        if columns and context.spans:
            text = context.sentence, fields.get(OTHERS, {})
            columns.add(text[1], len(context.spans), goes_on=text == last)
            last = text
        if context.sentence == current.sentence:
            current.spans.extend(context.spans)
            continue
        if current.spans:
            yield current
        current = context
    evidence.check()
    if current.spans:
        yield current


def write_contexts(occurrences: Occurrences, path: Path) -> None:
    """JSON Lines that can be read back: each sentence, with the span of each of its rows."""
    sentences, spans = occurrences.places[0], occurrences.places[1:].T
    bounds = [0, *(np.flatnonzero(np.diff(sentences)) + 1).tolist(), len(sentences)]
    with path.open("w", encoding="utf-8", newline="") as file:
        for first, last in pairwise(bounds):
            record = {"sentence": occurrences.sentence(sentences[first]), "spans": spans[first:last].tolist()}
            file.write(json.dumps(record, ensure_ascii=False) + "\n")


def _tokens(fields: dict[str, Any]) -> list[Any] | None:
    tokens = fields.get("tokens")
    return python_list(tokens) if isinstance(tokens, str) else tokens if isinstance(tokens, list) else None


def _context(fields: dict[str, Any], before: Context, spelling: Spelling, evidence: ByteEvidence) -> Context:
    sentence, tokens = fields.get("sentence"), _tokens(fields)
    word = None if "word" not in fields else "" if fields["word"] is None else str(fields["word"])
    named = PLACES.intersection(fields)
    places = {name for name in named if fields[name] not in (None, "")}
    if tokens is not None and (places <= {"position"} or not sentence):
        if tokens and not isinstance(tokens[0], str):
            raise LookupError("its tokens are not text. Turn ids into tokens with convert_ids_to_tokens.")
        whole = join_tokens(tokens, spelling)
        if word is None and "position" not in fields:
            return whole
        places &= {"position"}
    elif sentence in (None, ""):
        raise LookupError(f"it has no sentence. {FORMS}")
    elif isinstance(sentence, list | dict):
        raise TypeError
    else:
        whole = Context(str(sentence), [])
    text = whole.sentence
    if offsets := places - {"position"}:
        spans = spans_at(text, fields, min(offsets), word and unmarked(word), evidence)
    elif places:
        spans = [_at_position(whole, position := whole_number(fields["position"]), word)]
        if tokens and tokens[position] == word:  # It may be part of a character.
            return Context(text, spans)
    elif named and not (word and text.casefold().count(unmarked(word).casefold()) < 2):
        raise LookupError(f"its “{min(named)}” is blank. Fill it in, or leave out both the entry and its row.")
    elif word is not None:
        return Context(text, [_find(unmarked(word), text, before.spans[-1][1] if text == before.sentence else 0)])
    else:
        spans = [(0, len(text))]
    if word and len(spans) == 1:
        _check_word(text, spans[0], word)
    return Context(text, spans)


def _at_position(whole: Context, position: int, word: str | None) -> Span:
    spans = whole.spans or [match.span() for match in _TOKEN.finditer(whole.sentence)]
    if not 0 <= position < len(spans):
        raise LookupError(f"the sentence has positions 0 to {len(spans) - 1}, not {position}.")
    if word and (inner := whole.sentence.find(word, *spans[position])) >= 0:
        return inner, inner + len(word)
    return spans[position]


def _check_word(sentence: str, span: Span, word: str) -> None:
    found, wanted = sentence[slice(*span)], (word.strip().casefold(), unmarked(word).casefold())
    if found.strip().casefold() not in wanted:
        in_bytes = sentence.encode(errors="replace")[span[0] :].decode(errors="replace").lstrip()
        advice = BYTES_ADVICE if not sentence.isascii() and in_bytes.casefold().startswith(wanted) else "Count from 0."
        raise LookupError(f"the sentence has {excerpt(found)} there, not {excerpt(word)}. {advice}")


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
