"""Which columns of a table hold the two ends, the relation and the weight, and where its edges begin."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from engine.core.errors import InputError
from engine.knowledge import headings
from engine.knowledge.checks import TRUTHS
from engine.knowledge.column_contents import (
    MANY_ROWS,
    Cells,
    in_order,
    is_direction,
    is_numeric,
    is_row_number,
    is_standard,
    names_relation,
    refuse,
    roles_by_content,
    share,
)
from engine.knowledge.headings import END, RELATION, SKIP, START, WEIGHT
from engine.knowledge.relations import STANDARD, relation_of
from engine.knowledge.settings import GraphSettings

NumberedRow = tuple[int, list[str]]

_HEADER_ROWS = 10
_SURE_RELATION = ("relation", "rel", "predicate")
_WORD_AND_CLASS = re.compile(r"(word|term|lemma|concept|entity) (category|class|concept|label|topic)", re.IGNORECASE)
_MOST_COLUMNS = 200
_WEIGHT_HEADING = re.compile(r"(?!(?i:na|none|null)$)[^\W\d][\w.]*( \D+)?")


@dataclass(frozen=True)
class Layout:
    """`roles` has one entry for each column. Nothing above `first_line` is an edge."""

    roles: list[str]
    first_line: int
    header: list[str] | None = None

    def column(self, role: str) -> int | None:
        return self.roles.index(role) if role in self.roles else None

    @property
    def usual_relation(self) -> str:
        """That of a table with no column of relations. A heading may name it, as in `word,antonym`."""
        named = (
            relation_of(self.header[self.roles.index(END)])
            if self.header and len(self.header) == len(self.roles)
            else ""
        )
        return named if named in STANDARD else "RelatedTo"


def find_layout(sample: Sequence[NumberedRow], settings: GraphSettings) -> Layout:
    """Go by the user's columns, else by the header, else by what the cells hold. Refuse to guess."""
    rows = _below_titles(sample)
    place = _find_header(rows, settings.header)
    header = None if place is None else rows[place][1]
    first_line = rows[0][0] if place is None else rows[place][0] + 1
    if header and _lacks_row_names(header, [cells for line, cells in rows if line >= first_line]):
        header = ["", *header]
    body = [_trimmed(cells) for line, cells in rows if line >= first_line]
    width = min(len(header) if header else _usual_width(body, bool(settings.columns)), _MOST_COLUMNS)
    if settings.columns:
        roles = headings.roles_named(settings.columns)
        return Layout(roles + [SKIP] * (width - len(roles)), first_line, header)
    columns = [[cells[at] for cells in body if at < len(cells) and cells[at]] for at in range(width)]
    _check_numbers(sample, columns)
    chosen = _by_header(header, columns, settings) if header else None
    roles = in_order(chosen or roles_by_content(columns), width)
    if header is None and settings.header is None:
        _check_first_row(rows, columns[roles.index(RELATION)] if RELATION in roles else [])
    return Layout(roles, first_line, header)


def _check_numbers(sample: Sequence[NumberedRow], columns: list[Cells]) -> None:
    """Two layouts of numbers that would pass for weighted pairs."""
    first = [cell for cell in sample[0][1] if cell]
    if len(columns) > 2 and all(map(is_numeric, columns[1:])):
        if (
            len(first) > 1
            and not is_numeric(first)
            and set(first[1:]) <= {cells[0] for _, cells in sample[1:]}
            and not is_numeric(first[-1:])
        ):
            raise InputError("Not a table of edges", "The rows look like an adjacency matrix. Give one edge to a row.")
        if len(first) == 1 and is_numeric(first):
            refuse(
                "A count above rows of numbers may be OpenKE's layout.", [START, END, RELATION], [START, END, WEIGHT]
            )


def _below_titles(sample: Sequence[NumberedRow]) -> Sequence[NumberedRow]:
    """A title fills one cell, or stands apart. Matrix Market and KONECT files begin with comments after a %."""
    for place, (_, cells) in enumerate(sample):
        if sum(map(bool, cells)) > 1 and not re.fullmatch(r"%+|%%\w+", cells[0]):
            rows = sample[place:]
            return rows[1:] if _stands_apart(rows) and all(len(cells) != len(row) for _, row in rows[1:3]) else rows
    raise InputError("Not a table of edges", "No line has more than one field. Each edge needs a start and an end.")


def _stands_apart(rows: Sequence[NumberedRow]) -> bool:
    """Whether the first row is prose above the only empty line, with more words than a row or fewer cells."""
    (line, first), *below = rows[:_HEADER_ROWS]
    if len(below) < 2 or below[0][0] == line + 1 or below[-1][0] - below[0][0] >= len(below):
        return False
    if any(map(is_standard, first)) or headings.end_columns(first) or is_numeric(first[-1:]):
        return False
    words = len(" ".join(first).split())
    return all(words > len(" ".join(cells).split()) + 1 or len(first) < len(cells) - 1 for _, cells in below)


def _lacks_row_names(header: list[str], body: list[list[str]]) -> bool:
    """R's write.table numbers the rows, and gives that column no heading."""
    is_short = bool(body) and all(len(cells) == len(header) + 1 for cells in body)
    return is_short and is_row_number([cells[0] for cells in body]) and not is_numeric([row[1] for row in body])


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
    return usual + (bool(longer) and (is_numeric(longer) or len(body[0]) > usual))


def _find_header(rows: Sequence[NumberedRow], has_header: bool | None) -> int | None:
    if has_header is False:
        return None
    first, below = rows[0][1], [cells for _, cells in rows[1:]]
    for place, (_, cells) in enumerate(rows[:_HEADER_ROWS]):
        if any(map(is_standard, cells)) and not headings.columns_for(START, cells[:1]):
            break
        # Below the first row, a header must follow a title, which has another shape than the edges.
        is_placed = all(
            len(_trimmed(above)) != len(_trimmed(cells)) or len(" ".join(above).split()) > 2 * len(cells) + 1
            for _, above in rows[:place]
        )
        if is_placed and _names_columns(cells, [each for _, each in rows[place + 1 :]]):
            return place
    # A word above a column of weights.
    last = [cells[len(first) - 1] for cells in below if len(cells) == len(first)]
    is_titled = (
        is_numeric(last) and _WEIGHT_HEADING.fullmatch(first[-1]) and not is_numeric(first[-1:]) and len(first) > 2
    )
    return 0 if has_header or (is_titled and not any(map(is_standard, first))) else None


def _names_columns(cells: list[str], below: list[list[str]]) -> bool:
    named = [cell for cell in cells if cell]
    if len(named) < 2 or any(is_standard(cell) and cell.lower() not in ("synonym", "antonym") for cell in cells):
        return False
    if named == list(map(str, range(len(named)))):
        return not cells[0] or not is_numeric([cell for row in below for cell in row[:2]])
    if headings.is_automatic(cells):
        return not any(map(headings.is_automatic, below[:1])) and named[0].rstrip("01") == named[1].rstrip("12")
    # Single letters are also what nodes are called in small examples.
    if max(map(len, named)) == 1 and any(max(map(len, row)) == 1 for row in below[:1]):
        return False
    if _WORD_AND_CLASS.fullmatch(" ".join(cells)):
        return True
    ends, relations = headings.end_columns(cells), headings.columns_for(RELATION, cells)
    if ends and not relations and len(cells) == 3:
        other = 3 - sum(ends)
        if all(names_relation(row[other]) for row in [cells, *below[:1]] if len(row) > other):
            return False
        return other > 0 or headings.is_unused(cells[0]) or _is_weight(cells[0])
    return bool(ends) or (len(cells) > 2 and any(cells[at].lower() in _SURE_RELATION for at in relations))


def _is_weight(heading: str) -> bool:
    return bool(headings.columns_for(WEIGHT, [heading]))


def _by_header(header: list[str], columns: list[Cells], settings: GraphSettings) -> dict[str, int] | None:
    """None where the headings say too little."""
    if headings.is_automatic(header):
        return None
    ends = headings.end_columns(header)
    free = [at for at in range(len(columns)) if at not in (ends or ())]
    weights = [at for at in headings.columns_for(WEIGHT, header) if at in free and is_numeric(columns[at] or ["1"])]
    weights += [at for at in free if header[at].lower() == WEIGHT]
    # Data sets for learning mark false triples with the label 0.
    labels = [at for at in free if header[at].lower() == "label" and columns[at]]
    weights += [at for at in labels if is_numeric(columns[at]) or all(cell.lower() in TRUTHS for cell in columns[at])]
    free = [at for at in free if at not in weights and columns[at] and not is_direction(columns[at])]
    relations = [at for at in headings.columns_for(RELATION, header) if at in free]
    # Between words, numbers under r or p are statistics.
    has_words = bool(ends and not is_numeric(columns[ends[0]]))
    relations = [at for at in relations if not _is_statistic(header[at], columns[at], has_words)]
    relations = [at for at in relations + free if share(is_standard, columns[at]) > 0.5] or relations
    others = [at for at in free if at not in relations[:1] and not headings.is_unused(header[at])]
    words = [at for at in others if not is_numeric(columns[at])]
    if not ends and not (relations and len(words) == 2):
        return None
    start, end = ends or words
    chosen = {START: start, END: end} | dict(zip([RELATION], relations, strict=False))
    if ends and words and not relations and not settings.relation:
        guess = in_order(chosen | {RELATION: words[0]} | dict(zip([WEIGHT], weights, strict=False)), len(columns))
        refuse(f"The column “{header[words[0]]}” may hold the relations. If not, give --relation NAME.", guess)
    # The only other column is a weight, whatever it is called.
    weights += others if ends and len(others) == 1 and not words else []
    return chosen | dict(zip([WEIGHT], weights, strict=False))


def _is_statistic(heading: str, cells: Cells, has_words: bool) -> bool:
    is_letter = sum(map(str.isalnum, heading)) == 1
    return is_letter and is_numeric(cells) and (has_words or not all(map(str.isdecimal, cells)))


def _check_first_row(rows: Sequence[NumberedRow], relations: Cells) -> None:
    is_odd = len(relations) > MANY_ROWS and not names_relation(relations[0]) and all(map(is_standard, relations[1:]))
    if is_odd or _stands_apart(rows):
        doubt = f"Line {rows[0][0]:,}, “{' | '.join(rows[0][1])[:80]}”, may be a header or an edge."
        raise InputError("Ambiguous first row", f"{doubt} Give --header or --no-header.")
