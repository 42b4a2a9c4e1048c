"""Which columns of a table hold the two ends, the relation and the weight, and where its edges begin."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NoReturn

from engine.core.errors import InputError
from engine.knowledge import headings
from engine.knowledge.headings import END, RELATION, SKIP, START, WEIGHT
from engine.knowledge.relations import STANDARD, relation_of
from engine.knowledge.settings import GraphSettings

NumberedRow = tuple[int, list[str]]
# The cells of a column that are not blank.
Cells = list[str]

_HEADER_ROWS = 10
_MANY_ROWS = 20
_SURE_RELATION = ("relation", "rel", "predicate")
_MOST_COLUMNS = 200
_NUMBER = re.compile(r"[-+]?(\d[\d.,]*|[.,]\d+)(e[-+]?\d+)?|nan|inf", re.IGNORECASE)
_WHOLE_NUMBER = re.compile(r"\d+")
_DIRECTION = re.compile(r"(un)?directed|mutual|-+>|--+|=>|→", re.IGNORECASE)
# _hypernym, /film/film/genre, capitalOf, rdf:type, located_in, has part, hyponym.
_RELATION_SHAPE = re.compile(
    r"_\w+|/r/.+|/\w\w+/\w+/.+|[a-z]+[A-Z]\w*|[a-z]+:\w+|(?i:(is|has)[_ ].+|(.+[_ ])?(of|by|in|to|with)|\w+nyms?)"
)
_VERB = re.compile(r"[a-z]+[^isu]s", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """`roles` has one entry for each column. Nothing above `first_line` is an edge."""

    roles: list[str]
    first_line: int
    header: list[str] | None = None

    def column(self, role: str) -> int | None:
        return self.roles.index(role) if role in self.roles else None


def find_layout(sample: Sequence[NumberedRow], settings: GraphSettings) -> Layout:
    """Go by the user's columns, else by the header, else by what the cells hold. Refuse to guess."""
    rows = _below_titles(sample)
    place = _find_header(rows, settings.header)
    header = None if place is None else rows[place][1]
    first_line = rows[0][0] if place is None else rows[place][0] + 1
    body = [_trimmed(cells) for line, cells in rows if line >= first_line]
    width = min(len(header) if header else _usual_width(body, bool(settings.columns)), _MOST_COLUMNS)
    if settings.columns:
        roles = headings.roles_named(settings.columns)
        return Layout(roles + [SKIP] * (width - len(roles)), first_line, header)
    columns = [[cells[at] for cells in body if at < len(cells) and cells[at]] for at in range(width)]
    chosen = _by_header(header, columns, settings) if header else None
    roles = _in_order(chosen or _by_content(columns), width)
    if header is None and settings.header is None and RELATION in roles:
        _check_first_row(rows[0], columns[roles.index(RELATION)])
    return Layout(roles, first_line, header)


def _below_titles(sample: Sequence[NumberedRow]) -> Sequence[NumberedRow]:
    """A title fills one cell. Matrix Market and KONECT files begin with comments after a %."""
    for place, (_, cells) in enumerate(sample):
        if sum(map(bool, cells)) > 1 and not re.fullmatch(r"%+|%%\w+", cells[0]):
            return sample[place:]
    raise InputError("Not a table of edges", "No line has more than one field. Each edge needs a start and an end.")


def _trimmed(cells: list[str]) -> list[str]:
    return cells[: max((place for place, cell in enumerate(cells) if cell), default=0) + 1]


def _usual_width(body: list[list[str]], is_given: bool) -> int:
    """The commonest number of cells, and one more where only some rows have a weight."""
    widths = Counter(map(len, body))
    usual = max(widths, key=lambda width: (widths[width], -width))
    longer = [cells[usual] for cells in body if len(cells) == usual + 1]
    if len(widths) > 2 and widths[usual] < 0.9 * len(body) and not is_given:
        cause = f"The rows have from {min(widths)} to {max(widths):,} fields."
        advice = "If each is a word and its neighbours, give --lexicon. Else put quotes round terms with a separator."
        raise InputError("Rows of many lengths", f"{cause} {advice}")
    return usual + (bool(longer) and (_is_numeric(longer) or len(body[0]) > usual))


def _find_header(rows: Sequence[NumberedRow], has_header: bool | None) -> int | None:
    if has_header is False:
        return None
    first, below = rows[0][1], [cells for _, cells in rows[1:]]
    for place, (_, cells) in enumerate(rows[:_HEADER_ROWS]):
        if any(map(_is_standard, cells)) and not headings.columns_for(START, cells[:1]):
            break
        # Below the first row, a header must follow a title, which has another shape than the edges.
        is_placed = all(len(_trimmed(above)) != len(_trimmed(cells)) for _, above in rows[:place])
        if is_placed and _names_columns(cells, [each for _, each in rows[place + 1 :]]):
            return place
    # A word above a column of weights.
    last = [cells[len(first) - 1] for cells in below if len(cells) == len(first)]
    is_titled = _is_numeric(last) and first[-1] and not _NUMBER.fullmatch(first[-1]) and len(first) > 2
    return 0 if has_header or (is_titled and not any(map(_is_standard, first))) else None


def _names_columns(cells: list[str], below: list[list[str]]) -> bool:
    named = [cell for cell in cells if cell]
    if len(named) < 2 or any(_is_standard(cell) and cell.lower() not in ("synonym", "antonym") for cell in cells):
        return False
    if named == list(map(str, range(len(named)))):
        return not cells[0] or not _is_numeric([cell for row in below for cell in row[:2]])
    if headings.is_automatic(cells):
        return not any(map(headings.is_automatic, below[:1])) and named[0].rstrip("01") == named[1].rstrip("12")
    # Single letters are also what nodes are called in small examples.
    if max(map(len, named)) == 1 and any(max(map(len, row)) == 1 for row in below[:1]):
        return False
    ends, relations = headings.end_columns(cells), headings.columns_for(RELATION, cells)
    if ends and not relations and len(cells) == 3:
        other = 3 - sum(ends)
        return not _is_standard(cells[other]) and (other > 0 or headings.is_unused(cells[0]) or _is_weight(cells[0]))
    return bool(ends) or (len(cells) > 2 and any(cells[at].lower() in _SURE_RELATION for at in relations))


def _is_weight(heading: str) -> bool:
    return bool(headings.columns_for(WEIGHT, [heading]))


def _by_header(header: list[str], columns: list[Cells], settings: GraphSettings) -> dict[str, int] | None:
    """None where the headings say too little."""
    if headings.is_automatic(header):
        return None
    ends = headings.end_columns(header)
    free = [at for at in range(len(columns)) if at not in (ends or ())]
    weights = [at for at in headings.columns_for(WEIGHT, header) if at in free and _is_numeric(columns[at] or ["1"])]
    weights += [at for at in free if header[at].lower() == WEIGHT]
    # Data sets for learning mark false triples with the label 0.
    weights += [at for at in free if header[at].lower() == "label" and _is_numeric(columns[at])]
    free = [at for at in free if at not in weights and columns[at] and not _mostly(_DIRECTION, columns[at])]
    relations = [at for at in headings.columns_for(RELATION, header) if at in free]
    relations = [at for at in relations + free if _share(_is_standard, columns[at]) > 0.5] or relations
    others = [at for at in free if at not in relations[:1] and not headings.is_unused(header[at])]
    words = [at for at in others if not _is_numeric(columns[at])]
    if not ends and not (relations and len(words) == 2):
        return None
    start, end = ends or words
    chosen = {START: start, END: end} | dict(zip([RELATION], relations, strict=False))
    if ends and words and not relations and not settings.relation:
        guess = _in_order(chosen | {RELATION: words[0]} | dict(zip([WEIGHT], weights, strict=False)), len(columns))
        _refuse(f"The column “{header[words[0]]}” may hold the relations. If not, give --relation NAME.", guess)
    # The only other column is a weight, whatever it is called.
    weights += others if ends and len(others) == 1 and not words else []
    return chosen | dict(zip([WEIGHT], weights, strict=False))


def _by_content(columns: list[Cells]) -> dict[str, int]:
    used = [at for at, cells in enumerate(columns) if cells and not _mostly(_DIRECTION, cells)]
    words = [at for at in used if not _is_numeric(columns[at])]
    if len(used) > 2 and (len(words) > 1 or len(used) > 3) and _is_row_number(columns[used[0]]):
        del used[0]
    numbers = [at for at in used if at not in words]
    ids = [at for at in numbers if all(map(_WHOLE_NUMBER.fullmatch, columns[at]))]
    if len(used) == 2:
        if any(_share(_is_standard, columns[at]) > 0.5 for at in used) or numbers != ids:
            _refuse("The table has only two columns, and one of them holds no words.", [START, END])
        return {START: used[0], END: used[1]}
    if len(words) == 3 and len(numbers) <= 1 and not (ids and ids[0] < words[-1]):
        relation = words[_relation_among([columns[at] for at in words], words, numbers, len(columns))]
        return _with_relation(words, relation, numbers)
    if len(used) == 3 and len(words) == 2 and not (ids and ids[0] < words[-1]):
        if any(_share(_names_relation, columns[at]) > 0.5 for at in words):
            roles = [RELATION, START, END] if _names_relation(columns[words[0]][0]) else [START, RELATION, END]
            _refuse("The last column holds numbers, which could be ends or weights.", roles, [START, END, WEIGHT])
        return {START: words[0], END: words[1], WEIGHT: numbers[0]}
    if len(words) == 1 and len(used) <= 4 and numbers[:2] == ids[:2] and len(ids) >= 2 and words[0] in used[:3]:
        return _with_relation(used[:3], words[0], used[3:])
    if not words and len(used) == 3 and used[:2] == ids[:2]:
        kinds = [len(set(columns[at])) for at in used]
        if len(ids) == 3 and len(columns[0]) > _MANY_ROWS and 5 * kinds[1] < min(kinds[0], kinds[2]):
            _refuse("All three columns hold whole numbers.", [START, RELATION, END], [START, END, WEIGHT])
        return dict(zip((START, END, WEIGHT), used, strict=True))
    if len(numbers) > 3 or len(used) < 2:
        raise InputError("Not a table of edges", "The rows look like vectors or a matrix. Give one edge to a row.")
    likeliest = max(words or used, key=lambda at: _share(_names_relation, columns[at]))
    guess = _with_relation(words[:3], likeliest, numbers) if likeliest in words[:3] and len(words) > 2 else None
    cause = f"The table has {len(columns)} columns, and no header that says which are the start and the end."
    return _refuse(cause, _in_order(guess or {START: 0, END: 1}, len(columns)))


def _relation_among(triple: list[Cells], places: list[int], numbers: list[int], width: int) -> int:
    """Which of three columns of words holds the relations. Independent signs vote, and must leave no doubt."""
    if (standard := _standing_out([_share(_is_standard, cells) for cells in triple], 0.3)) is not None:
        return standard
    kinds = [{cell.lower() for cell in cells} for cells in triple]
    votes = Counter[int | None]()
    votes[_standing_out([_share(_names_relation, cells) for cells in triple], 0.5)] += 3
    # Starts recur as ends, whereas relations are a vocabulary of their own.
    votes[_standing_out([len(one & other) for one, other in combinations(kinds, 2)][::-1], 1)] += 3
    votes[_standing_out([len(cells) / len(set(cells)) for cells in triple], 2)] += 2
    votes[_standing_out([_share(_VERB.fullmatch, cells) for cells in triple[:2]] + [0], 0.75)] += 2
    ranked = sorted(range(3), key=lambda at: -votes[at])
    if votes[ranked[0]] >= votes[ranked[1]] + 2:
        return ranked[0]
    orders = (_in_order(_with_relation(places, places[at], numbers), width) for at in ranked)
    example = " | ".join(cells[0][:30] for cells in triple)
    return _refuse(f"Nothing shows which column holds the relation in rows such as “{example}”.", *orders)


def _standing_out(scores: Sequence[float], least: float) -> int | None:
    """The place of a score that reaches `least` and is at least twice every other."""
    second, best = sorted(scores)[-2:]
    return scores.index(best) if best >= max(least, 2 * second) else None


def _check_first_row(first: NumberedRow, relations: Cells) -> None:
    if len(relations) > _MANY_ROWS and not _names_relation(relations[0]) and all(map(_is_standard, relations[1:])):
        doubt = f"Line {first[0]:,}, “{' | '.join(first[1])[:80]}”, may be a header or an edge."
        raise InputError("Ambiguous first row", f"{doubt} Give --header or --no-header.")


def _with_relation(triple: Sequence[int], relation: int, weights: Sequence[int]) -> dict[str, int]:
    ends = [at for at in triple if at != relation]
    return {RELATION: relation} | dict(zip((START, END, WEIGHT), [*ends, *weights], strict=False))


def _in_order(chosen: dict[str, int], width: int) -> list[str]:
    roles = {at: role for role, at in chosen.items()}
    return [roles.get(at, SKIP) for at in range(width)]


def _is_standard(cell: str) -> bool:
    return relation_of(cell) in STANDARD


def _names_relation(cell: str) -> bool:
    name = re.split("[/#]", cell)[-1].rstrip(">") if "://" in cell else cell
    return _is_standard(name) or bool(_RELATION_SHAPE.fullmatch(name))


def _is_row_number(cells: Cells) -> bool:
    return any(cells == list(map(str, range(first, first + len(cells)))) for first in (0, 1))


def _is_numeric(cells: Cells) -> bool:
    return bool(cells) and _share(_NUMBER.fullmatch, cells) >= 0.5


def _mostly(pattern: re.Pattern[str], cells: Cells) -> bool:
    return _share(pattern.fullmatch, cells) > 0.5


def _share(test: Callable[[str], object], cells: Cells) -> float:
    return sum(count for cell, count in Counter(cells).items() if test(cell)) / max(len(cells), 1)


def _refuse(cause: str, *orders: Sequence[str]) -> NoReturn:
    flags = " or ".join(f"--columns {','.join(order)}" for order in orders)
    raise InputError("Ambiguous columns", f"{cause} Say what each column holds, such as {flags}")
