"""Recognises the format of a graph from its first lines, and reads it."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice

from engine.core.errors import InputError
from engine.files.delimited import read_rows
from engine.files.source import Source
from engine.knowledge import row_formats
from engine.knowledge.assertions import COMMENT, Assertions
from engine.knowledge.headings import END, RELATION, SKIP, START, WEIGHT
from engine.knowledge.settings import GraphSettings
from engine.knowledge.table import SYNSET, read_table
from engine.knowledge.table_layout import Layout, NumberedRow, find_layout

_SAMPLE_ROWS = 3000
_DUMP_ROLES = [SKIP, RELATION, START, END, WEIGHT]
# A line as ConceptNet writes it. A dump that has been through a spreadsheet is read as a table.
_DUMP_LINE = re.compile(rb"(\xef\xbb\xbf)?/a/\[[^\t\n]*\t/r/([^\t\n]*\t){3}\{[^\t\r\n]*\}\r?\n")
_UNREAD = {
    r"(@prefix|@base|PREFIX) .*<": "Turtle. Convert it to N-Triples, as with rdflib's “rdfpipe -o nt”",
    r"(strict )?(di)?graph\b[^,;\t]*[{\[]|\*[Vv]ertices": "DOT, GML or Pajek. Save its edges as CSV",
}


@dataclass(frozen=True)
class Reading:
    """How a source was understood, so that the user can check it."""

    columns: str
    sample: str
    advice: str = ""


def is_dump(source: Source) -> bool:
    return bool(_DUMP_LINE.match(source.stream.peek()))


def read_graph(source: Source, settings: GraphSettings, graph: Assertions) -> Reading:
    """Add a source's edges to `graph`."""
    first = len(graph.edges)
    if is_dump(source):
        from engine.knowledge.dump import read_dump  # Loads numba, which a table does without.

        read_dump(source.stream, settings.languages, graph)
        return Reading("a ConceptNet dump", graph.sample(first))
    comments: list[int] = []
    names: dict[str, str] = {}
    rows, layout = _rows(source, settings, comments, names)
    sample = list(islice(rows, _SAMPLE_ROWS))
    dumped = [line for line, cells in sample if cells[0].startswith("/a/[")]
    layout = layout or (Layout(_DUMP_ROLES, dumped[0]) if dumped else find_layout(sample, settings))
    read_table(chain(sample, rows), layout, settings, names, graph)
    graph.dropped[COMMENT] += len(comments)
    has_senses = not settings.merge_senses and any(map(SYNSET.fullmatch, sample[-1][1] if sample else []))
    advice = "Words do not meet terms such as dog.n.01, unless you give --merge-senses." * has_senses
    return Reading(_describe(layout, settings), graph.sample(first), advice)


def _rows(
    source: Source, settings: GraphSettings, comments: list[int], names: dict[str, str]
) -> tuple[Iterator[NumberedRow], Layout | None]:
    """The rows, and their layout where the format fixes it."""
    stream = source.stream
    lines = stream.peek().decode("utf-8-sig", errors="replace").split("\n")
    first, *following = [line.strip() for line in islice(filter(row_formats.is_statement, lines), 2)] or [""]
    for pattern, complaint in _UNREAD.items():
        if re.match(pattern, first):
            raise InputError("Cannot read this format", f"{source.name} is {complaint}.")
    if row_formats.TRIPLE.fullmatch(first):
        return row_formats.triples(stream, settings.language.lower(), names), Layout([START, RELATION, END], 0)
    if re.match(r'[\[{]+\s*($|")', first):
        with suppress(ValueError, RecursionError):
            if (record := json.loads(first)) and (following or not row_formats.holds_lists(record)):
                return row_formats.json_lines(stream), None
        return row_formats.json_document(stream, names), None
    if row_formats.ATTRIBUTED_EDGE.fullmatch(first) and not first.startswith("/a/["):
        return row_formats.attributed_edges(stream), None
    if all(map(row_formats.TUPLE.fullmatch, [first, *following])):
        return row_formats.tuples(stream), None
    if settings.lexicon:
        return row_formats.lexicon_pairs(read_rows(stream, comments)), Layout([START, END], 0)
    return read_rows(stream, comments), None


def _describe(layout: Layout, settings: GraphSettings) -> str:
    headings = [*(layout.header or []), *[""] * len(layout.roles)]
    parts = [
        role if heading.lower() in ("", role) else f"{role} ({heading})"
        for role, heading in zip(layout.roles, headings, strict=False)
    ]
    described = "a word and its neighbours" if settings.lexicon else ", ".join(parts)
    return (
        described
        if RELATION in layout.roles
        else f"{described}, joined by {settings.relation or layout.usual_relation}"
    )
