"""Graphs that are not plain tables, as the rows of one: N-Triples, JSON, tuples, NetworkX's edge lists and lexicons."""

import ast
import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import IO, Any
from urllib.parse import unquote

from engine.core.errors import InputError
from engine.files.cells import Row
from engine.files.lines import read_lines
from engine.files.separated import Dialect
from engine.knowledge.headings import end_columns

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
_EDGE_LISTS = ("edges", "links", "triples", "relations", "relationships", "data")


def name_in(address: str) -> str:
    """The last part of an address such as <http://dbpedia.org/resource/Dog>, or all of a ConceptNet URI."""
    address = address.strip("<>")
    if found := re.match(r"\w+://[^/]*conceptnet[^/]*(/[cr]/.+)", address):
        return unquote(found[1])
    return unquote(re.split(r"[/#]" if "/" in address else ":", address.rstrip("/#"))[-1])


def triples(stream: IO[bytes], language: str, names: dict[str, str]) -> Iterator[Row]:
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


def attributed_edges(stream: IO[bytes]) -> Iterator[tuple[int, dict[str, Any]]]:
    """NetworkX's `dog cat {'weight': 2}`."""
    for number, line in _statements(stream):
        try:
            start, end, text = filter(None, ATTRIBUTED_EDGE.fullmatch(line.strip()).groups())  # type: ignore[union-attr]
            text = re.sub(r"np\.\w+\(([^()]*)\)", r"\1", text)
            attributes = {} if text == "{}" else json.loads(text) if text.startswith('{"') else ast.literal_eval(text)
            yield number, {"start": start, "end": end, "weight": 1} | attributes | {"start": start, "end": end}
        except (AttributeError, ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            raise _malformed(number, "is not two nodes and their attributes, as in: dog cat {'weight': 2}") from None


def tuples(stream: IO[bytes]) -> Iterator[Row]:
    """`(dog, IsA, pet)`, with or without quotes, and `IsA(dog, pet)`."""
    for number, line in _statements(stream):
        found = TUPLE.fullmatch(line.strip())
        if not (found and (cells := Dialect(",", quote="'" if found[2][0] == "'" else '"').unquote([found[2]]))):
            raise _malformed(number, "is not in brackets like the others, as in (dog, IsA, pet)")
        yield number, [cell.strip(' "') for cell in [found[1]] * bool(found[1]) + cells]


def json_edges(values: Iterator[tuple[int, Any]], names: dict[str, str]) -> Iterable[tuple[int, Any]]:
    """Each value is an edge, unless one object holds them all: in a list, or as each word with its neighbours."""
    first = list(islice(values, 2))
    graph = first[0][1] if len(first) == 1 else None
    if not isinstance(graph, dict) or end_columns(list(graph)) or list not in map(type, graph.values()):
        return chain(first, values)
    lists = {key: each for key, each in graph.items() if isinstance(each, list)}
    for node in lists.get("nodes", []):
        if isinstance(node, dict) and "id" in node and (name := node.get("label") or node.get("name")):
            names[cell_text(node["id"])] = cell_text(name)
    found = (lists[key] for key in _EDGE_LISTS if key in lists and str not in map(type, lists[key][:1]))
    pairs = ({"start": word, "end": other} for word, each in lists.items() for other in each if "nodes" not in graph)
    return enumerate(next(found, pairs), 1)


def cell_text(value: Any) -> str:
    """ConceptNet's API gives each end and relation as an object."""
    if isinstance(value, dict):
        value = next((value[key] for key in ("@id", "label", "name", "id") if key in value), None)
    return "" if value is None or isinstance(value, list | dict) else str(value).replace("\0", " ").strip()


def lexicon_pairs(rows: Iterable[Row]) -> Iterator[Row]:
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
