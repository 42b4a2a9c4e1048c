"""Which columns of a table hold the two ends, the relation and the weight."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from engine.core.errors import InputError
from engine.files.cells import counts_up, is_numeric, share
from engine.files.headers import is_automatic
from engine.files.table_reader import InputTable
from engine.knowledge.checks import TRUTHS
from engine.knowledge.headings import (
    END,
    RELATION,
    SKIP,
    START,
    WEIGHT,
    columns_for,
    end_columns,
    is_unused,
    roles_named,
)
from engine.knowledge.relations import STANDARD, relation_of
from engine.knowledge.settings import GraphSettings

# The filled cells of each column that holds data, by its place.
Columns = dict[int, list[str]]

_MOST_COLUMNS = 200
_DIRECTION = re.compile(r"(un)?directed|mutual|-+>|--+|=>|→", re.IGNORECASE)
# _hypernym, /film/film/genre, capitalOf, rdf:type, located_in, has part, hyponym.
_RELATION_SHAPE = re.compile(
    r"_\w+|/r/.+|/\w\w+/\w+/.+|[a-z]+[A-Z]\w*|[a-z]+:\w+|(?i:(is|has)[_ ].+|(.+[_ ])?(of|by|in|to|with)|\w+nyms?)"
)
_SURE_HEADER = re.compile(
    r"(word|term|lemma|concept|entity),(category|class|concept|label|topic)|(?=.*,.*,)(.*,)?(relation|rel|predicate)(,.*)?",
    re.IGNORECASE,
)
_LIKELY_HEADING = re.compile(
    r"word|term|concept|entity|name|category|class|label|meaning|translation|en|english|french|german|spanish", re.I
)
_OR_LEXICON = "If each row is a word and its neighbours, give --lexicon."


@dataclass(frozen=True)
class Layout:
    """`roles` has one entry for each column."""

    roles: list[str]
    header: list[str] | None = None

    def column(self, role: str) -> int | None:
        return self.roles.index(role) if role in self.roles else None

    @property
    def usual_relation(self) -> str:
        """That of a table with no column of relations. A heading may name it, as in `word,antonym`."""
        named = relation_of("".join((self.header or [])[self.roles.index(END) :][:1]))
        return named if named in STANDARD else "RelatedTo"


def is_header(cells: list[str]) -> bool | None:
    ends = end_columns(cells)
    if any(_is_standard(cell) and not (ends and cell == cells[ends[1]]) for cell in cells):
        return False
    if ends and len(cells) == 3:
        # Single letters are also the nodes of small examples, and `head,_has_part,tail` is an edge.
        other = [cells[3 - sum(ends)]]
        is_known = is_unused(other[0]) or columns_for(RELATION, other) or columns_for(WEIGHT, other)
        return (
            True if is_known or (sum(ends) == 1 and other[0][1:].isalpha() and not _names_relation(other[0])) else None
        )
    is_named = ends and max(map(len, cells)) > 1 and not is_automatic(cells)
    return True if is_named or _SURE_HEADER.fullmatch(",".join(cells)) else None


def find_layout(table: InputTable, settings: GraphSettings) -> Layout:
    """Go by the user's columns, else by the header, else by what the cells put beyond doubt."""
    header = table.headings
    if any(cells[0].startswith("/a/[") for _, cells in table.sample[:1]):  # A dump that went through a spreadsheet.
        return Layout([SKIP, RELATION, START, END, WEIGHT])
    if not header and table.width < 2:
        raise InputError("Not a table of edges", "No line has more than one field. Each edge needs a start and an end.")
    if not (header and end_columns(header)):
        table.width = min(_usual_width(table, bool(settings.columns)), _MOST_COLUMNS)
    columns = {at: cells for at in table.places() if share(_DIRECTION.fullmatch, cells := table.cells(at)) <= 0.5}
    if settings.columns or not table.sample:
        roles = roles_named(settings.columns or [START, END])
        roles += [SKIP] * (table.width - len(roles))
    else:
        roles = _in_order(_by_header(table, columns, settings) or _by_content(table, columns), table.width)
    if not header and settings.header is None and _may_be_header(table, roles):
        cause = f"{table.unit} {table.sample[0][0]:,} may be a header, a title or an edge."
        raise table.doubt("Ambiguous first row", cause, "Give --header or --no-header: --header leaves it out.")
    return Layout(roles, header)


def _usual_width(table: InputTable, is_given: bool) -> int:
    """The commonest number of cells, and one more where only some rows have a weight."""
    rows = [cells[: max(at + 1 for at, cell in enumerate(cells) if cell or not at)] for _, cells in table.sample]
    widths = Counter(map(len, rows))
    usual = max(widths, key=widths.__getitem__, default=0)
    if len(widths) > 2 and widths[usual] < 0.9 * len(rows) and table.dialect and not is_given:
        cause = f"The rows have from {min(widths)} to {max(widths):,} fields."
        raise table.doubt("Rows of many lengths", cause, f"{_OR_LEXICON} Else put quotes round terms with a separator.")
    has_weights = is_numeric(cells[usual] for cells in rows if len(cells) == usual + 1)
    return usual + has_weights if table.dialect else max(usual + has_weights, table.width)


def _by_header(table: InputTable, columns: Columns, settings: GraphSettings) -> dict[str, int] | None:
    """None where the headings say too little."""
    header = table.headings or []
    if is_automatic(header) or len(header) != table.width:
        return None
    ends = end_columns(header)
    free = {at: cells for at, cells in columns.items() if at not in (ends or ())}
    numbers = [at for at in free if is_numeric(TRUTHS.get(cell.lower(), cell) for cell in free[at])]
    weights = [at for at in columns_for(WEIGHT, header) if at in numbers or header[at].lower() == WEIGHT]
    # Data sets for learning mark false triples with the label 0.
    weights += [at for at in numbers if header[at].lower() == "label"]
    # Numbers under r or p are statistics, unless the ends are ids too.
    has_ids = bool(ends) and is_numeric(table.cells(ends[0] if ends else 0))
    statistics = [at for at in numbers if len(header[at].strip("#")) == 1 and not (has_ids and _are_ids(free[at]))]
    relations = [at for at in columns_for(RELATION, header) if at in free and at not in weights + statistics]
    relations = [at for at in [*relations, *free] if share(_is_standard, free[at]) > 0.5] or relations
    others = [at for at in free if at not in relations[:1] + weights and not is_unused(header[at])]
    words = [at for at in others if at not in numbers]
    if not ends and not (relations and len(words) == 2):
        return None
    # The only other column is a weight, whatever it is called.
    weights += others if ends and len(others) == 1 and is_numeric(free[others[0]]) else []
    found = {START: ends or words, END: (ends or words)[1:], RELATION: relations, WEIGHT: weights}
    chosen = {role: places[0] for role, places in found.items() if places}
    if ends and words and not relations and not settings.relation:
        cause = f"The column “{header[words[0]]}” may hold the relations. If not, give --relation NAME."
        raise _doubt(table, cause, chosen | {RELATION: words[0]})
    return chosen


def _by_content(table: InputTable, columns: Columns) -> dict[str, int]:
    used = list(columns)
    if len(used) > 3 and counts_up(columns[used[0]]) and not any(is_numeric(columns[at]) for at in used[1:4:2]):
        del used[0]  # Row numbers, before three columns of words.
    numbers = [at for at in used if is_numeric(columns[at]) or columns[at][0].startswith('{"')]
    is_matrix = len(numbers) > 1 and set((table.headings or ["", ""])[1:]) <= set(table.cells(0))
    if len(used) < 2 or len(numbers) > 3 or is_matrix:
        cause = "The rows look like vectors or an adjacency matrix."
        raise table.doubt("Not a table of edges", cause, "Give one edge to a row.")
    pair, relation = dict(zip((START, END, WEIGHT), used, strict=False)), _relation_among(used[:3], columns, numbers)
    has_counts = len(numbers) == 1 and table.headings and not is_automatic(table.headings)
    if len(used) == 2 and relation is None and all(_are_ids(columns[at]) for at in numbers) and not has_counts:
        return pair
    if len(used) == 2:
        raise _doubt(table, "There are only two columns, and one holds relations or measurements.", pair)
    triples = [_triple(used, at, numbers) for at in ([used[1], used[0], used[2]] if relation is None else [relation])]
    if used[3:] not in ([], numbers[-1:]):
        raise _doubt(table, f"No header says which columns are the start and the end. {_OR_LEXICON}", triples[0])
    # After a relation and a word, a number could be the end or a weight.
    if relation is not None and (numbers != used[2:] or relation == used[1] or used[3:]):
        return triples[0]
    if relation is None and used[2:] == numbers[-1:] and (len(numbers) == 1 or not _are_ids(columns[used[2]])):
        return pair
    choices = [*triples, pair] if used[2:] == numbers[-1:] else triples
    raise _doubt(table, f"Nothing shows which column holds the relation. {_OR_LEXICON}", *choices)


def _relation_among(places: list[int], columns: Columns, numbers: list[int]) -> int | None:
    """The one column that holds names of relations, stands beside two of ids, or is a small vocabulary of its own."""
    for test, least in ((_is_standard, 0.3), (_names_relation, 0.5)):
        *_, (second, _), (best, place) = sorted((share(test, columns[at]), at) for at in places)
        if best >= max(least, 2 * second):
            return place
    for place in places if len(places) == 3 else []:
        own, start, end = (set(columns[at]) for at in sorted(places, key=lambda at: at != place))
        # Starts recur as ends, whereas relations recur only as relations.
        is_apart = 2 < 2 * len(own) <= len(columns[place]) and len(start & end) > 2 * len(own & (start | end)) + 1
        if place not in numbers and (is_apart or _are_ids([*start, *end])):
            return place
    return None


def _may_be_header(table: InputTable, roles: list[str]) -> bool:
    """Whether the first row is unlike the others, or could be headings."""
    (line, first), *below = table.sample
    if not below or is_header(first) is False or (WEIGHT in roles and is_numeric(first[roles.index(WEIGHT) :][:1])):
        return False
    for cell, role, at in zip(first, roles, range(len(roles)), strict=False):
        others = [cells[at] for _, cells in below if at < len(cells)]
        if role == RELATION and (_names_relation(cell) or all(map(_names_relation, others))):
            return not _names_relation(cell)
        # Where few relations recur often, one that comes only in the first row is likely a heading.
        if role == RELATION and cell not in others and 10 * len(set(others)) <= len(others):
            return True
        if role != SKIP and cell[:1].isupper() and share(lambda other: other[:1].isupper(), others) < 0.05:
            return True
    is_apart = len(below) > 1 and below[0][0] > line + 1 and below[-1][0] - below[0][0] < len(below)
    is_named = (ends := end_columns(first)) and len("".join(below[0][1][ends[0] :][:1])) > 1
    return bool(is_apart or is_named or any(first[len(roles) :]) or _LIKELY_HEADING.fullmatch(first[0]))


def _triple(used: list[int], relation: int, numbers: list[int]) -> dict[str, int]:
    ends = [at for at in used[:3] if at != relation]
    weights = [at for at in used[3:] if at in numbers]
    return {RELATION: relation} | dict(zip((START, END, WEIGHT), ends + weights, strict=False))


def _in_order(chosen: dict[str, int], width: int) -> list[str]:
    roles = {at: role for role, at in chosen.items()}
    return [roles.get(at, SKIP) for at in range(width)]


def _doubt(table: InputTable, cause: str, *choices: dict[str, int]) -> InputError:
    flags = " or ".join(f"--columns {','.join(_in_order(chosen, table.width))}" for chosen in choices)
    return table.doubt("Ambiguous columns", cause, f"Say what each column holds, such as {flags}")


def _are_ids(cells: Sequence[str]) -> bool:
    return all(map(str.isdecimal, cells))


def _is_standard(cell: str) -> bool:
    return relation_of(cell) in STANDARD


def _names_relation(cell: str) -> bool:
    name = re.split("[/#]", cell)[-1].rstrip(">") if "://" in cell else cell
    return _is_standard(name) or bool(_RELATION_SHAPE.fullmatch(name))
