"""Recognises the format of a graph from its first lines, and reads it."""

import re
from dataclasses import dataclass
from itertools import islice

from engine.core.errors import InputError
from engine.files.json_values import is_json, json_values
from engine.files.lines import read_lines
from engine.files.separated import dialect_of_words
from engine.files.source import Source
from engine.files.table_reader import InputTable, first_lines, read_table, table_of_records, table_of_rows
from engine.knowledge import row_formats
from engine.knowledge.assertions import COMMENT, HEADING, Assertions
from engine.knowledge.headings import END, RELATION, START
from engine.knowledge.settings import GraphSettings
from engine.knowledge.table import SYNSET, add_edges
from engine.knowledge.table_layout import Layout, find_layout, is_header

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
    names: dict[str, str] = {}
    table, layout = _as_table(source, settings, names)
    if not table.dialect and not layout:
        table.rows = ((number, list(map(row_formats.cell_text, cells))) for number, cells in table.rows)
        table.sample = [(number, list(map(row_formats.cell_text, cells))) for number, cells in table.sample]
    layout = layout or find_layout(table, settings)
    add_edges(table, layout, settings, names, graph)
    graph.dropped[COMMENT] += len(table.comments)
    graph.dropped[HEADING] += len(table.titles) + bool(table.dialect and table.headings)
    has_senses = not settings.merge_senses and any(
        SYNSET.fullmatch(cell) for _, row in table.sample[-1:] for cell in row
    )
    advice = "Words do not meet terms such as dog.n.01, unless you give --merge-senses." * has_senses
    return Reading(_describe(layout, settings), graph.sample(first), advice)


def _as_table(source: Source, settings: GraphSettings, names: dict[str, str]) -> tuple[InputTable, Layout | None]:
    """The rows, and their layout where the format fixes it."""
    name, stream, lines = source.name, source.stream, first_lines(source.stream.peek())
    statements = (line.strip() for _, line in lines if row_formats.is_statement(line))
    first, *following = list(islice(statements, 2)) or [""]
    for pattern, complaint in _UNREAD.items():
        if re.match(pattern, first):
            raise InputError("Cannot read this format", f"{name} is {complaint}.")
    if row_formats.TRIPLE.fullmatch(first):
        rows = row_formats.triples(stream, settings.language.lower(), names)
        return InputTable(name, "Line", None, [], rows), Layout([START, RELATION, END])
    if is_json(stream.peek()):
        unit, values = json_values(stream)
        return table_of_records(name, unit, row_formats.json_edges(values, names), is_header, settings.header), None
    if row_formats.ATTRIBUTED_EDGE.fullmatch(first) and not first.startswith("/a/["):
        return table_of_records(name, "Line", row_formats.attributed_edges(stream), is_header), None
    if all(map(row_formats.TUPLE.fullmatch, [first, *following])):
        return table_of_rows(name, "Line", row_formats.tuples(stream), is_header, settings.header), None
    if settings.lexicon:
        comments: list[int] = []
        rows = row_formats.lexicon_pairs(dialect_of_words(lines).rows(read_lines(stream), comments))
        table = table_of_rows(name, "Line", rows, is_header, header=False)
        table.comments = comments
        return table, Layout([START, END])
    return read_table(source, is_header, settings.header), None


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
