"""Graphs that are not plain tables, as the rows of one: N-Triples, JSON, tuples, NetworkX's edge lists and lexicons."""

import ast
import csv
import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import IO, Any
from urllib.parse import unquote

from engine.core.errors import InputError
from engine.files.delimited import read_lines
from engine.knowledge.headings import end_columns
from engine.knowledge.table_layout import NumberedRow

MAX_JSON_BYTES = 256 << 20
# Stands for an end that is no word, such as a blank node or a date.
NO_WORD = "\0"

_RESOURCE = r"<[^<>\s]*>|_:\S+"
TRIPLE = re.compile(
    rf'\s*({_RESOURCE})\s*(<[^<>\s]*>)\s*(?:({_RESOURCE})|"((?:[^"\\]|\\.)*+)"(?:@([\w-]+)|\^\^(<[^<>\s]*>))?)'
    rf"\s*(?:(?:{_RESOURCE})\s*)?\.\s*(?:#.*)?"
)
ATTRIBUTED_EDGE = re.compile(r"([^{\t]+)\t([^{\t]+)\t(\{.*\})|([^{,]+),([^{,]+),(\{.*\})|(\S+) +(\S+) +(\{.*\})")
TUPLE = re.compile(r"(\w*)\((.+,.+)\)[,;.]?")
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|U(000[0-9a-fA-F]{5})|(.))")
_OPAQUE = re.compile(r"\w?\d+|.*\d{4}.*")
_LONGEST_LITERAL = 100
_SAMPLE_RECORDS = 1000
_EDGE_LISTS = ("edges", "links", "triples", "relations", "relationships", "data")


def name_in(address: str) -> str:
    """The last part of an address such as <http://dbpedia.org/resource/Dog>, or all of a ConceptNet URI."""
    address = address.strip("<>")
    if found := re.match(r"\w+://[^/]*conceptnet[^/]*(/[cr]/.+)", address):
        return unquote(found[1])
    return unquote(re.split(r"[/#]" if "/" in address else ":", address.rstrip("/#"))[-1])


def triples(stream: IO[bytes], language: str, names: dict[str, str]) -> Iterator[NumberedRow]:
    """N-Triples or N-Quads. A node that is only a number, such as Q144, gets its label put in `names`."""
    for number, line in _statements(stream):
        if not (triple := TRIPLE.fullmatch(line)):
            raise _malformed(number, "is not a subject, a predicate, an object and a full stop, as N-Triples needs")
        start, relation, end = (_resource(part or "_:") for part in triple.groups()[:3])
        text, tag, kind = triple.groups()[3:]
        if text and len(text) <= _LONGEST_LITERAL and (kind or "#string>").endswith("#string>"):
            text, own = _unescaped(text), (tag or language).partition("-")[0].lower()
            end = f"/c/{own}/{text.replace('/', ' ')}"
            if relation in ("label", "prefLabel") and own == language and _OPAQUE.fullmatch(start):
                names.setdefault(start, text)
        yield number, [start, relation, end]


def _resource(text: str) -> str:
    return NO_WORD if text.startswith("_:") else name_in(_unescaped(text)) or NO_WORD


def _unescaped(text: str) -> str:
    def character(found: re.Match[str]) -> str:
        return (" " if found[3] in "tnrbf" else found[3]) if found[3] else chr(int(found[1] or found[2], 16) or 32)

    return _ESCAPE.sub(character, text) if "\\" in text else text


def attributed_edges(stream: IO[bytes]) -> Iterator[NumberedRow]:
    """NetworkX's `dog cat {'weight': 2}`."""

    def record(number: int, line: str) -> dict[str, Any]:
        try:
            start, end, text = filter(None, ATTRIBUTED_EDGE.fullmatch(line.strip()).groups())  # type: ignore[union-attr]
            text = re.sub(r"np\.\w+\(([^()]*)\)", r"\1", text)
            attributes = {} if text == "{}" else json.loads(text) if text.startswith('{"') else ast.literal_eval(text)
            return {"start": start, "end": end, "weight": 1} | attributes | {"start": start, "end": end}
        except (AttributeError, ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            raise _malformed(number, "is not two nodes and their attributes, as in: dog cat {'weight': 2}") from None

    return _as_rows((number, record(number, line)) for number, line in _statements(stream))


def tuples(stream: IO[bytes]) -> Iterator[NumberedRow]:
    """`(dog, IsA, pet)`, with or without quotes, and `IsA(dog, pet)`."""
    for number, line in _statements(stream):
        if not (found := TUPLE.fullmatch(line.strip())) or len(line) > csv.field_size_limit():
            raise _malformed(number, "is not in brackets like the others, as in (dog, IsA, pet)")
        cells = next(csv.reader([found[2]], quotechar="'" if found[2][0] == "'" else '"', skipinitialspace=True))
        yield number, [cell.strip(' "') for cell in [found[1]] * bool(found[1]) + cells]


def holds_lists(record: Any) -> bool:
    """Whether a JSON value is a whole graph, and not one edge."""
    return any(isinstance(each, list | dict) for each in record) or (
        isinstance(record, dict)
        and not end_columns(list(record))
        and any(isinstance(each, list) for each in record.values())
    )


def json_lines(stream: IO[bytes]) -> Iterator[NumberedRow]:
    return _as_rows((number, _parse(line, number)) for number, line in _statements(stream))


def json_document(stream: IO[bytes], names: dict[str, str]) -> Iterator[NumberedRow]:
    """A list of edges, alone or beside a list of nodes, or each word with its neighbours. Edges count as lines."""
    if len(text := stream.read(MAX_JSON_BYTES + 1)) > MAX_JSON_BYTES:
        raise InputError("File too large", f"The limit for JSON is {MAX_JSON_BYTES >> 20} MB. Write an edge to a line.")
    graph = _parse(text, 1)
    if isinstance(graph, dict):
        for node in graph["nodes"] if isinstance(graph.get("nodes"), list) else []:
            if isinstance(node, dict) and "id" in node and (name := node.get("label") or node.get("name")):
                names[_cell(node["id"])] = _cell(name)
        lists = (graph[key] for key in _EDGE_LISTS if isinstance(graph.get(key), list))
        graph = next((edges for edges in lists if not edges or not isinstance(edges[0], str)), None) or [
            {"start": word, "end": other}
            for word, others in graph.items()
            for other in (others if isinstance(others, list) and "nodes" not in graph else [])
        ]
    return _as_rows(enumerate(graph, 1))


def _parse(text: str | bytes, number: int) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise _malformed(number + getattr(error, "lineno", 1) - 1, "is not valid JSON") from None


def _as_rows(records: Iterable[tuple[int, Any]]) -> Iterator[NumberedRow]:
    """Lists are rows as they stand. The keys of objects make a header, on line 0."""
    records = iter(records)
    sample = list(islice(records, _SAMPLE_RECORDS))
    keys = list(dict.fromkeys(key for _, record in sample if isinstance(record, dict) for key in record))
    if keys:
        yield 0, list(map(str, keys))
    for number, record in chain(sample, records):
        if not isinstance(record, dict if keys else list):
            raise _malformed(number, "is not an edge like the others")
        yield number, [_cell(value) for value in (map(record.get, keys) if isinstance(record, dict) else record)]


def _cell(value: Any) -> str:
    """ConceptNet's API gives each end and relation as an object."""
    if isinstance(value, dict):
        value = next((value[key] for key in ("@id", "label", "name", "id") if key in value), None)
    return "" if value is None or isinstance(value, list | dict) else str(value).replace("\0", " ").strip()


def lexicon_pairs(rows: Iterable[NumberedRow]) -> Iterator[NumberedRow]:
    """Rows of a word and its neighbours, which may follow a colon, or share a cell with commas between them."""
    for number, (first, *rest) in rows:
        word, _, neighbour = first.removesuffix(":").partition(": ")
        others = re.split(r"(?<!\d),|,(?!\d)", rest[0]) if len(rest) == 1 else rest
        others = [other.strip() for other in (neighbour, *others) if other.strip()]
        yield from ((number, [word, other]) for other in others or [NO_WORD])


def _statements(stream: IO[bytes]) -> Iterator[tuple[int, str]]:
    return ((number, line) for number, line in read_lines(stream) if is_statement(line))


def is_statement(line: str) -> bool:
    """Neither blank nor a comment."""
    return bool(line.strip()) and (not line.lstrip().startswith("#") or bool(ATTRIBUTED_EDGE.fullmatch(line.strip())))


def _malformed(number: int, fault: str) -> InputError:
    return InputError("Malformed row", f"Line {number:,} {fault}.")
