"""ConceptNet's assertions dump: five tab-separated fields with no quoting, the last of them JSON."""

from collections.abc import Callable, Collection, Iterator
from typing import IO, Any

import numpy as np

from engine.core.arrays import Ints
from engine.core.errors import InputError
from engine.core.threads import made_ahead
from engine.files.lines import line_too_long, not_utf8
from engine.files.source import MAX_LINE_BYTES
from engine.knowledge import dump_scanner as fields
from engine.knowledge.assertions import NOT_A_TERM, OTHER_LANGUAGE, Assertions
from engine.knowledge.checks import MAX_NAME_BYTES, bad_weight, name_too_long, parse_weight
from engine.knowledge.edges import Edges
from engine.knowledge.interner import Interner
from engine.knowledge.relations import relation_of

BLOCK_BYTES = 4 << 20


def read_dump(stream: IO[bytes], languages: Collection[str], graph: Assertions) -> None:
    """Add the edges between terms of the given languages, or of any if none is given. Dumps precede all tables."""
    if not isinstance(graph.terms, Interner):
        graph.terms = Interner()
    reader = _Reader(languages, graph, graph.terms)
    with made_ahead((block, *fields.scan(block)) for block in _whole_lines(stream)) as scanned:
        for each in scanned:
            reader.add(*each)
    graph.dump_terms = len(graph.terms)


def _whole_lines(stream: IO[bytes]) -> Iterator[bytes]:
    """Blocks that end in a newline, which is what stops the scanner. A line cut at the limit is found malformed."""
    while block := stream.read(BLOCK_BYTES):
        rest = stream.readline(MAX_LINE_BYTES + 1)
        yield b"".join([block, rest, b"" if rest.endswith(b"\n") else b"\n"])


class _Reader:
    """Gathers scanned blocks in order."""

    def __init__(self, languages: Collection[str], graph: Assertions, terms: Interner) -> None:
        self._picked = {f"/c/{language.lower()}" for language in languages}
        self._graph, self._terms = graph, terms
        self._lines = 0

    def add(self, block: bytes, spans: Ints, lines: int, fault: int) -> None:
        if fault >= 0:
            raise _malformed(self._lines + lines + 1, block[fault : block.index(b"\n", fault)])
        lengths = spans[:, :, 1] - spans[:, :, 0]
        if lengths.max(initial=0) > MAX_NAME_BYTES:
            raise name_too_long(self._line_at(block, spans[lengths > MAX_NAME_BYTES][0, 0]))
        if (unnamed := spans[lengths[:, fields.RELATION] <= len("/r/"), fields.RELATION, 0]).size:
            line = self._line_at(block, unnamed[0])
            raise InputError("Malformed row", f"Line {line:,} has no relation, such as /r/IsA, in its second field.")
        spans = self._keep(spans, (lengths[:, fields.START] > 0) & (lengths[:, fields.END] > 0), NOT_A_TERM)
        if self._picked:
            starts, ends = (
                self._convert(block, spans[:, at], self._picked.__contains__, bool)
                for at in (fields.START_LANGUAGE, fields.END_LANGUAGE)
            )
            spans = self._keep(spans, starts & ends, OTHER_LANGUAGE)
        graph = self._graph
        start, end = (self._number(self._terms, block, spans[:, at]) for at in (fields.START, fields.END))
        relations = self._convert(
            block, spans[:, fields.RELATION], lambda name: graph.number_relation(relation_of(name)), np.int16
        )
        weights = self._convert(block, spans[:, fields.WEIGHT], parse_weight, np.float64)
        for first, stop in spans[np.isnan(weights), fields.WEIGHT]:
            raise bad_weight(self._line_at(block, first), block[first:stop].decode().strip())
        graph.add(Edges(start, end, relations, weights))
        self._lines += lines

    def _keep(self, spans: Ints, kept: Any, reason: str) -> Ints:
        self._graph.dropped[reason] += len(kept) - int(kept.sum())
        return spans if kept.all() else np.compress(kept, spans, axis=0)

    def _number(self, interner: Interner, block: bytes, spans: Ints) -> Ints:
        known = len(interner)
        numbers = interner.add(block, spans)
        try:
            interner.check_text(known)
        except UnicodeDecodeError:
            try:
                block.decode()
            except UnicodeDecodeError as error:
                raise not_utf8(self._line_at(block, error.start)) from None
            raise
        return numbers

    def _convert(self, block: bytes, spans: Ints, convert: Callable[[str], object], kind: type) -> Any:
        """Convert each of the few distinct texts of a field once."""
        distinct = Interner()
        numbers = self._number(distinct, block, spans)
        return np.array([convert(text) for text in distinct.texts()], kind)[numbers]

    def _line_at(self, block: bytes, position: int) -> int:
        return self._lines + block.count(b"\n", 0, position) + 1


def _malformed(number: int, line: bytes) -> InputError:
    if len(line) > MAX_LINE_BYTES:
        return line_too_long(number)
    if b"\0" in line:
        return not_utf8(number)
    count = line.count(b"\t") + 1
    fault = "does not end in a whole JSON object" if count == 5 else f"has {count} of them"
    message = f"A ConceptNet dump has 5 tab-separated fields, and line {number:,} {fault}."
    return InputError("Malformed row", f"{message} Mend the line, or download the file again if it was cut short.")
