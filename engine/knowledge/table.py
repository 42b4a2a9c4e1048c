"""Turns the rows of a table into edges."""

import json
import math
import re
from array import array
from collections.abc import Mapping
from functools import cache

import numpy as np

from engine.core.errors import InputError
from engine.files.table_reader import InputTable
from engine.knowledge.assertions import NOT_A_TERM, OTHER_LANGUAGE, Assertions
from engine.knowledge.checks import MAX_NAME_BYTES, bad_weight, check_size, name_too_long, parse_weight
from engine.knowledge.edges import Edges
from engine.knowledge.headings import END, RELATION, START, WEIGHT
from engine.knowledge.relations import relation_of
from engine.knowledge.row_formats import NO_WORD, name_in
from engine.knowledge.settings import GraphSettings
from engine.knowledge.table_layout import Layout
from engine.knowledge.terms import split_uri, uri_of

SYNSET = re.compile(r"(.+)\.[nvasr]\.\d\d")

_ADDRESS = re.compile(r"<?\w+://")
_BRACKETED = re.compile(r"<[^<>]+>")
# 1,500 could be a thousand and a half, so it is left to be refused.
_DECIMAL_COMMA = re.compile(r"0,\d+|\d+,(?!\d{3}$)\d+")
# Stand in for the ids of ends that are dropped.
_NO_TERM, _NOT_PICKED = -2, -1


def add_edges(
    table: InputTable, layout: Layout, settings: GraphSettings, names: Mapping[str, str], graph: Assertions
) -> None:
    """Add the rows' edges to `graph`. `names` gives some cells another name, and may grow while the rows are read."""
    reader = _Reader(layout, settings, graph)
    reader.read(table)
    renamed = {uri_of(cell, settings.language): uri_of(name, settings.language) for cell, name in names.items()}
    terms = graph.number_spellings([renamed.get(uri) or uri for uri in reader.terms])
    reader.terms.clear()
    start, end, relation = np.frombuffer(reader.ids, np.int32).reshape(-1, 3).T
    graph.add(Edges(terms[start], terms[end], relation.astype(np.int16), np.array(reader.weights)))


class _Reader:
    def __init__(self, layout: Layout, settings: GraphSettings, graph: Assertions) -> None:
        self._layout, self._settings, self._graph = layout, settings, graph
        self._languages = {language.lower() for language in settings.languages}
        self._line = 0
        # In a graph of words an address is a link elsewhere, and <s> is a token. The first edge tells which it is.
        self._has_addresses = self._has_brackets = False
        self.terms: dict[str, int] = {}
        self.ids, self.weights = array("i"), array("d")

    def read(self, table: InputTable) -> None:
        layout, dropped, width = self._layout, self._graph.dropped, len(self._layout.roles)
        start_at, end_at = layout.roles.index(START), layout.roles.index(END)
        relation_at, weight_at = layout.column(RELATION), layout.column(WEIGHT)
        needed = max(start_at, end_at, relation_at or 0) + 1
        # Cells recur, so each is worked out once.
        term, relation, weight = cache(self._number_term), cache(self._number_relation), cache(self._parse_weight)
        for self._line, cells in table.rows:
            if len(cells) < needed or (len(cells) > width and any(cells[width:])):
                raise self._malformed(
                    f"has {len(cells)} fields, which is too {'few' if len(cells) < needed else 'many'}"
                )
            if not self.terms:
                self._has_addresses = bool(_ADDRESS.match(cells[start_at]))
                self._has_brackets = all(_BRACKETED.fullmatch(cells[at]) for at in (start_at, end_at))
            start, end = term(cells[start_at]), term(cells[end_at])
            if start < 0 or end < 0:
                dropped[NOT_A_TERM if _NO_TERM in (start, end) else OTHER_LANGUAGE] += 1
                continue
            self.ids.extend((start, end, relation("" if relation_at is None else cells[relation_at])))
            cell = cells[weight_at] if weight_at is not None and weight_at < len(cells) else ""
            self.weights.append(weight(self._weight_in_json(cell) if cell[:1] == "{" else cell))
            if len(self.weights) % 65536 == 0:
                check_size(len(self.weights), len(self.terms), 0)

    def _number_term(self, cell: str) -> int:
        self._check_name(cell, "start or end")
        is_address = bool(_ADDRESS.match(cell))
        if cell == NO_WORD or is_address > self._has_addresses:
            return _NO_TERM
        cell = self._bare(cell)
        if self._settings.merge_senses and (synset := SYNSET.fullmatch(cell)):
            cell = synset[1]
        if (uri := uri_of(cell, self._settings.language)) is None:
            return _NO_TERM
        if self._languages and split_uri(uri)[0] not in self._languages:
            return _NOT_PICKED
        return self.terms.setdefault(uri, len(self.terms))

    def _number_relation(self, cell: str) -> int:
        usual = self._settings.relation or ("" if RELATION in self._layout.roles else self._layout.usual_relation)
        name = relation_of(self._bare(cell) or usual)
        self._check_name(name, "relation. Give --relation NAME for such rows")
        return self._graph.number_relation(name.encode(errors="replace").decode())

    def _bare(self, cell: str) -> str:
        return name_in(cell) if _ADDRESS.match(cell) else cell.strip("<>") if self._has_brackets else cell

    def _parse_weight(self, cell: str) -> float:
        weight = parse_weight(cell.replace(",", ".") if _DECIMAL_COMMA.fullmatch(cell) else cell)
        if math.isnan(weight):
            raise bad_weight(self._line, cell)
        return weight

    def _weight_in_json(self, cell: str) -> str:
        try:
            return str(json.loads(cell).get("weight", 1))
        except (ValueError, RecursionError):
            raise self._malformed("does not end in a whole JSON object") from None

    def _check_name(self, name: str, role: str) -> None:
        if not name:
            raise InputError("Malformed row", f"Line {self._line:,} has no {role}.")
        if len(name.encode(errors="replace")) > MAX_NAME_BYTES:
            raise name_too_long(self._line)

    def _malformed(self, fault: str) -> InputError:
        advice = "Put quotes round a term that holds the separator, or give --lexicon for a word and its neighbours."
        columns = ",".join(self._layout.roles)
        return InputError("Malformed row", f"Line {self._line:,} {fault}. The columns are {columns}. {advice}")
