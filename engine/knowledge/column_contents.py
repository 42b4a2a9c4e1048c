"""What the cells of a table say about its columns, where no header does."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import combinations
from typing import NoReturn

from engine.core.errors import InputError
from engine.knowledge.headings import END, RELATION, SKIP, START, WEIGHT
from engine.knowledge.relations import STANDARD, relation_of

# The cells of a column that are not blank.
Cells = list[str]

MANY_ROWS = 20
_OR_LEXICON = " If each row is a word and its neighbours, give --lexicon."
_NUMBER = re.compile(r"[-+]?(\d[\d.,]*|[.,]\d+)(e[-+]?\d+)?|nan|inf|\{.*\}", re.IGNORECASE)
_WHOLE_NUMBER = re.compile(r"\d+")
_DIRECTION = re.compile(r"(un)?directed|mutual|-+>|--+|=>|→", re.IGNORECASE)
# _hypernym, /film/film/genre, capitalOf, rdf:type, located_in, has part, hyponym.
_RELATION_SHAPE = re.compile(
    r"_\w+|/r/.+|/\w\w+/\w+/.+|[a-z]+[A-Z]\w*|[a-z]+:\w+|(?i:(is|has)[_ ].+|(.+[_ ])?(of|by|in|to|with)|\w+nyms?)"
)
_VERB = re.compile(r"[a-z]+[^isu]s", re.IGNORECASE)


def roles_by_content(columns: list[Cells]) -> dict[str, int]:
    used = [at for at, cells in enumerate(columns) if cells and not is_direction(cells)]
    words = [at for at in used if not is_numeric(columns[at])]
    # Two columns cannot hold a relation and both of its ends.
    is_triple = len(used) == 3 and share(is_standard, columns[used[1]]) > 0.5
    if len(used) > 2 and (len(words) > 1 or len(used) > 3) and is_row_number(columns[used[0]]) and not is_triple:
        del used[0]
    numbers = [at for at in used if at not in words]
    ids = [at for at in numbers if all(map(_WHOLE_NUMBER.fullmatch, columns[at]))]
    if len(used) == 2:
        if any(share(names_relation, columns[at]) > 0.5 for at in used) or numbers != ids:
            refuse("The table has only two columns, and one holds relations or measurements.", [START, END])
        return {START: used[0], END: used[1]}
    # Beside ConceptNet's relations, whole numbers are words such as 1984.
    standard = [at for at in used[:2] if share(is_standard, columns[at]) > 0.5]
    is_whole = len(used) in (3, 4) and set(used[3:]) <= set(numbers) and used[2] in words + ids
    if len(standard) == 1 and is_whole and (used[-1] in words or is_triple or len(used) == 4):
        return _with_relation(used[:3], standard[0], used[3:])
    if len(words) == 3 and len(numbers) <= 1 and not (ids and ids[0] < words[-1]):
        relation = words[_relation_among([columns[at] for at in words], words, numbers, len(columns))]
        return _with_relation(words, relation, numbers)
    if len(used) == 3 and len(words) == 2 and not (ids and ids[0] < words[-1]):
        if any(share(names_relation, columns[at]) > 0.5 for at in words):
            roles = [RELATION, START, END] if names_relation(columns[words[0]][0]) else [START, RELATION, END]
            refuse("The last column holds numbers, which could be ends or weights.", roles, [START, END, WEIGHT])
        return {START: words[0], END: words[1], WEIGHT: numbers[0]}
    if len(words) == 1 and len(used) <= 4 and numbers[:2] == ids[:2] and len(ids) >= 2 and words[0] in used[:3]:
        return _with_relation(used[:3], words[0], used[3:])
    if not words and len(used) == 3 and used[:2] == ids[:2]:
        kinds = [len(set(columns[at])) for at in used]
        if len(ids) == 3 and len(columns[0]) > MANY_ROWS and 5 * kinds[1] < min(kinds[0], kinds[2]):
            refuse("All three columns hold whole numbers.", [START, RELATION, END], [START, END, WEIGHT])
        return dict(zip((START, END, WEIGHT), used, strict=True))
    if len(numbers) > 3 or len(used) < 2:
        raise InputError("Not a table of edges", "The rows look like vectors or a matrix. Give one edge to a row.")
    likeliest = max(words or used, key=lambda at: share(names_relation, columns[at]))
    guess = _with_relation(words[:3], likeliest, numbers) if likeliest in words[:3] and len(words) > 2 else None
    cause = (
        f"The table has {len(columns)} columns, and no header that says which are the start and the end.{_OR_LEXICON}"
    )
    return refuse(cause, in_order(guess or {START: 0, END: 1}, len(columns)))


def _relation_among(triple: list[Cells], places: list[int], numbers: list[int], width: int) -> int:
    """Which of three columns of words holds the relations. Independent signs vote, and must leave no doubt."""
    if (standard := _standing_out([share(is_standard, cells) for cells in triple], 0.3)) is not None:
        return standard
    kinds = [{cell.lower() for cell in cells} for cells in triple]
    votes = Counter[int | None]()
    votes[_standing_out([share(names_relation, cells) for cells in triple], 0.5)] += 3
    # Starts recur as ends, whereas relations are a vocabulary of their own.
    votes[_standing_out([len(one & other) for one, other in combinations(kinds, 2)][::-1], 1)] += 3
    votes[_standing_out([len(cells) / len(set(cells)) for cells in triple], 2)] += 2
    votes[_standing_out([share(_VERB.fullmatch, cells) for cells in triple[:2]] + [0], 0.75)] += 2
    ranked = sorted(range(3), key=lambda at: -votes[at])
    if votes[ranked[0]] >= votes[ranked[1]] + 2:
        return ranked[0]
    orders = (in_order(_with_relation(places, places[at], numbers), width) for at in ranked)
    example = " | ".join(cells[0][:30] for cells in triple)
    return refuse(f"Nothing shows which column holds the relation in rows such as “{example}”.{_OR_LEXICON}", *orders)


def _standing_out(scores: Sequence[float], least: float) -> int | None:
    """The place of a score that reaches `least` and is at least twice every other."""
    second, best = sorted(scores)[-2:]
    return scores.index(best) if best >= max(least, 2 * second) else None


def _with_relation(triple: Sequence[int], relation: int, weights: Sequence[int]) -> dict[str, int]:
    ends = [at for at in triple if at != relation]
    return {RELATION: relation} | dict(zip((START, END, WEIGHT), [*ends, *weights], strict=False))


def in_order(chosen: dict[str, int], width: int) -> list[str]:
    roles = {at: role for role, at in chosen.items()}
    return [roles.get(at, SKIP) for at in range(width)]


def is_standard(cell: str) -> bool:
    return relation_of(cell) in STANDARD


def names_relation(cell: str) -> bool:
    name = re.split("[/#]", cell)[-1].rstrip(">") if "://" in cell else cell
    return is_standard(name) or bool(_RELATION_SHAPE.fullmatch(name))


def is_row_number(cells: Cells) -> bool:
    return any(cells == list(map(str, range(first, first + len(cells)))) for first in (0, 1))


def is_numeric(cells: Cells) -> bool:
    return bool(cells) and share(_NUMBER.fullmatch, cells) >= 0.5


def is_direction(cells: Cells) -> bool:
    return share(_DIRECTION.fullmatch, cells) > 0.5


def share(test: Callable[[str], object], cells: Cells) -> float:
    return sum(count for cell, count in Counter(cells).items() if test(cell)) / max(len(cells), 1)


def refuse(cause: str, *orders: Sequence[str]) -> NoReturn:
    flags = " or ".join(f"--columns {','.join(order)}" for order in orders)
    raise InputError("Ambiguous columns", f"{cause} Say what each column holds, such as {flags}")
