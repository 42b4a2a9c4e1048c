"""Files of word pairs rated by people: SimLex-999, WordSim-353, MEN and users' own."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import IO

from engine.core.errors import InputError, SettingError
from engine.core.progress import Progress
from engine.core.text import counted
from engine.files.delimited import read_rows
from engine.files.source import open_source

MAX_ROWS = 200_000
MAX_COLUMNS = 200
_MAX_SCORE = 1e300  # So that a row's sum is finite.

_Line = tuple[int, list[str]]

_PARTS = {
    **dict.fromkeys(("n", "noun", "nouns"), "nouns"),
    **dict.fromkeys(("v", "verb", "verbs"), "verbs"),
    **dict.fromkeys(("a", "j", "adj", "adjective", "adjectives"), "adjectives"),
    **dict.fromkeys(("r", "adv", "adverb", "adverbs"), "adverbs"),
}
_TAGGED = re.compile(r"(.+)-([nvjar])")
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
_NO_NUMBER = re.compile(r"#?n/?a|nan|null|none|-?inf|[-?]", re.IGNORECASE)
# These match titles that have lost their case, spaces and punctuation.
_WORD_TITLE = re.compile(r"(word|term|lemma|concept|w)(\d|a|b|one|two)|first(word)?|second(word)?")
_SCORE_TITLE = re.compile(
    r"simlex(999)?|simverb(3500)?|(human|gold|mean|average|avg|sim|similarity|relatedness|score|rating)+"
)
_RATER_TITLE = re.compile(
    r"(rater|annotator|judge|subject|sub|participant|worker|rating|score|[rsajp]|)\d+|(rater|annotator|judge)[a-z]"
)
_EVERY_RATER = ("mean", "average", "all")
_PART_TITLE = re.compile(r"pos|partofspeech")
_LAYOUT = "Each row needs two words and a score, such as “cup,mug,8.5”."


@dataclass(frozen=True)
class WordPairs:
    name: str
    sha256: str
    column: str
    first: list[str]
    second: list[str]
    scores: list[float]
    # Each pair's part of speech, or "" where the file gives none.
    parts: list[str]
    notes: list[str]

    @property
    def is_simlex(self) -> bool:
        return len(self.scores) == 999 and "simlex" in (self.name + self.column).lower()


def read_pairs(path: Path, progress: Progress, column: str | None = None, member: str | None = None) -> WordPairs:
    """Read rated pairs. `column` names the score's column, or several to average, by title or number from 1."""
    comments: list[int] = []
    with open_source(path, progress, member) as source:
        lines = list(islice(_narrow_rows(source.stream, comments), MAX_ROWS + 1))
    if len(lines) > MAX_ROWS:
        raise InputError("Too many pairs", f"{path} has over {MAX_ROWS:,} rows. Check that this is the right file.")
    titles, rows, notes = _split_header(lines, path)
    kinds = [_kind_of_column(rows, place) for place in range(len(titles))]
    word_places, part_place = _word_columns(titles, kinds, path)
    score_places = _score_columns(titles, kinds, max(word_places), column)

    for number, cells in rows:
        _check_row(number, cells, len(titles), word_places, score_places)
    first, second = ([cells[place] for _, cells in rows] for place in word_places)
    parts = ["" if part_place is None else _part(_cell(cells, part_place)) for _, cells in rows]
    if all(_TAGGED.fullmatch(word) for word in first + second):  # MEN's lemma form: sun-n.
        parts = [_part(a[-1]) if a[-1] == b[-1] else "mixed" for a, b in zip(first, second, strict=True)]
        first, second = [word[:-2] for word in first], [word[:-2] for word in second]
    scores = [fmean(map(_number, _ratings(cells, score_places))) for _, cells in rows]
    names = [titles[place] or f"column {place + 1}" for place in score_places]
    title = names[0] if len(names) == 1 else f"the mean of {len(names)} columns ({names[0]} to {names[-1]})"
    if among := [number for number in comments if number > rows[0][0]]:
        notes.append(f"Skipped {counted(len(among), 'comment')} among the pairs, the first on line {min(among):,}.")
    return WordPairs(source.name, source.sha256(), title, first, second, scores, parts, notes)


def _narrow_rows(stream: IO[bytes], comments: list[int]) -> Iterator[_Line]:
    for number, cells in read_rows(stream, comments):
        while not cells[-1]:
            cells.pop()
        if len(cells) > MAX_COLUMNS:
            raise InputError("Not word pairs", f"Line {number:,} has over {MAX_COLUMNS} columns. {_LAYOUT}")
        # A spreadsheet may have numbered more rows than were filled.
        if not (len(cells) == 1 and cells[0].isdecimal()):
            yield number, cells


def _split_header(lines: list[_Line], path: Path) -> tuple[list[str], list[_Line], list[str]]:
    """Titles ("" where there is no header), the rows of data, and a note of any lines above them."""
    start = next((place for place, (_, cells) in enumerate(lines) if _is_data(cells)), None)
    if start is None:
        raise InputError("Not word pairs", f"{path} has no row of rated words. {_LAYOUT}")
    width = max(3, Counter(len(cells) for _, cells in lines[start:]).most_common(1)[0][0])
    while start and _is_like(lines[start - 1][1], lines[start][1]):
        start -= 1
    wide = [place for place in range(start) if len(lines[place][1]) >= width]
    if wide:
        top = next((place for place in wide if _titled(lines[place][1], _SCORE_TITLE)), wide[-1])
        titles = lines[top][1]
    else:
        # Two bare words are a pair that lacks its score, not a title.
        is_pair = start > 0 and len(cells := lines[start - 1][1]) == 2 and " " not in "".join(cells)
        top, titles = start - is_pair, [""] * width
    notes = [f"Skipped {counted(top, 'line')} above line {lines[top][0]:,}, as a title."] if top else []
    # Exports that were joined together repeat their header.
    return titles, [line for line in lines[top:] if line[1] != titles], notes


def _is_like(cells: list[str], row: list[str]) -> bool:
    """Whether a line is a pair like the row below, though its words are such as 1990 or none."""
    if len(cells) != len(row) or not all(cells) or len(_titled(cells, _WORD_TITLE)) == 2:
        return False
    are_numbered = any(cells == [str(first + n) for n in range(len(cells))] for first in (0, 1))
    scores = [cell for cell, below in zip(cells, row, strict=True) if _NUMBER.fullmatch(below)]
    return not are_numbered and any(map(_NUMBER.fullmatch, scores[-1:]))


def _is_data(cells: list[str]) -> bool:
    numbers = sum(bool(_NUMBER.fullmatch(cell) or _NO_NUMBER.fullmatch(cell)) for cell in cells)
    # A header may hold numbers too: WordSim-353's sets title each rater's column 1, 2, 3…
    numbers_raters = numbers > 1 and cells[-numbers:] == [str(rater + 1) for rater in range(numbers)]
    is_header = len(_titled(cells, _WORD_TITLE)) == 2 and (numbers_raters or _titled(cells, _SCORE_TITLE))
    return 0 < numbers <= len(cells) - 2 and not is_header


def _kind_of_column(rows: list[_Line], place: int) -> str:
    """What most of a column holds: "number", "part" (of speech), "text" or "empty"."""
    cells = [cell for _, row in rows if (cell := _cell(row, place))]
    if not cells:
        return "empty"
    if 2 * sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) > sum(not _NO_NUMBER.fullmatch(cell) for cell in cells):
        return "number"
    return "part" if all(cell.lower() in _PARTS for cell in cells) else "text"


def _word_columns(titles: list[str], kinds: list[str], path: Path) -> tuple[list[int], int | None]:
    part = next(iter(_titled(titles, _PART_TITLE) or _places(kinds, "part")), None)
    words = _titled(titles, _WORD_TITLE)
    if len(words) != 2:
        words = [place for place in _places(kinds, "text") if place != part][:2]
    if len(words) != 2:
        raise InputError("Not word pairs", f"{path} does not have two columns of words. {_LAYOUT}")
    return words, part


def _score_columns(titles: list[str], kinds: list[str], last_word: int, wanted: str | None) -> list[int]:
    numeric = _places(kinds, "number")
    listed = ", ".join(f"{place + 1}" + (f" ({titles[place]})" if titles[place] else "") for place in numeric)
    if not numeric:
        raise InputError("Not word pairs", f"No column holds numbers. {_LAYOUT}")
    # Numbers before the words count the rows.
    after_words = [place for place in numeric if place > last_word] or numeric
    raters = [place for place in _titled(titles, _RATER_TITLE) if place in after_words]
    if wanted:
        found = _named(wanted, titles, numeric)
        if not found and wanted.lower() in _EVERY_RATER:
            return raters if len(raters) > 1 else after_words
        if not found and all(parts := [_named(part.strip(), titles, numeric) for part in wanted.split(",")]):
            found = sorted(set().union(*parts))
        if not found:
            raise SettingError("No such column", f"“{wanted}” is not one of the columns of numbers: {listed}.")
        return found
    found = [place for place in _titled(titles, _SCORE_TITLE) if place in numeric]
    if not found and raters == after_words:
        return raters
    if len(found := found or numeric) > 1:
        advice = "Give the title or number of one as “column”, or a range such as 3-7 to average raters."
        raise SettingError("Ambiguous score column", f"Several columns could be the score: {listed}. {advice}")
    return found


def _named(name: str, titles: list[str], numeric: list[int]) -> list[int]:
    """The columns of numbers that a number, a range of numbers or a title stands for."""
    if span := re.fullmatch(r"(\d{1,3})(?: *- *(\d{1,3}))?", name):
        places = list(range(int(span[1]) - 1, int(span[2] or span[1])))
        if set(places) <= set(numeric):
            return places
    found = [place for place in numeric if titles[place].casefold() == name.casefold()]
    return found if len(found) == 1 else []


def _ratings(cells: list[str], places: list[int]) -> list[str]:
    """Among several raters, one may have skipped the pair."""
    given = (cell for place in places if (cell := _cell(cells, place)))
    return [cell for cell in given if len(places) == 1 or not _NO_NUMBER.fullmatch(cell)]


def _check_row(number: int, cells: list[str], width: int, word_places: list[int], score_places: list[int]) -> None:
    ratings = _ratings(cells, score_places) or [""]
    bad = [cell for cell in ratings if not _NUMBER.fullmatch(cell) or not abs(_number(cell)) < _MAX_SCORE]
    if len(cells) > width:
        fault = f"has {len(cells)} cells, not {width}. Put quotes round a phrase, or a number with a decimal comma"
    elif not all(_cell(cells, place) for place in word_places):
        fault = "lacks a word. Complete the row or remove it"
    elif bad:
        fault = f"has {f'“{bad[0]}”' if bad[0] else 'nothing'} for its score. Give it a number or remove the row"
    else:
        return
    raise InputError("Bad word pair", f"Line {number:,} {fault}.")


def _cell(cells: list[str], place: int) -> str:
    return cells[place] if place < len(cells) else ""


def _number(cell: str) -> float:
    return float(cell.replace(",", "."))


def _part(tag: str) -> str:
    return _PARTS.get(tag.lower(), tag)


def _plain(title: str) -> str:
    return re.sub(r"[\W_]", "", title.lower())


def _titled(titles: list[str], pattern: re.Pattern[str]) -> list[int]:
    return [place for place, title in enumerate(titles) if pattern.fullmatch(_plain(title))]


def _places(kinds: list[str], kind: str) -> list[int]:
    return [place for place, each in enumerate(kinds) if each == kind]
