"""Files of word pairs rated by people: SimLex-999, WordSim-353, MEN and users' own."""

import re
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import fmean

from engine.core.errors import InputError, SettingError
from engine.core.progress import Progress
from engine.core.text import counted
from engine.files.cells import NO_NUMBER, heading_key, is_number, is_numeric, number_in, share
from engine.files.source import open_source
from engine.files.table_reader import InputTable, read_table

MAX_ROWS = 200_000
MAX_COLUMNS = 200
_MAX_SCORE = 1e300  # So that a row's sum is finite.

_PARTS = {
    **dict.fromkeys(("n", "noun", "nouns"), "nouns"),
    **dict.fromkeys(("v", "verb", "verbs"), "verbs"),
    **dict.fromkeys(("a", "j", "adj", "adjective", "adjectives"), "adjectives"),
    **dict.fromkeys(("r", "adv", "adverb", "adverbs"), "adverbs"),
}
_TAGGED = re.compile(r"(.+)-([nvjar])")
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
    with open_source(path, progress, member) as source:
        table = read_table(source, _is_header)
        if table.width > MAX_COLUMNS:
            raise InputError("Not word pairs", f"{path} has over {MAX_COLUMNS} columns. {_LAYOUT}")
        table.width = max(table.width, 3)
        rows = [(number, [str(cell).strip() for cell in cells]) for number, cells in islice(table, MAX_ROWS + 1)]
    if len(rows) > MAX_ROWS:
        raise InputError("Too many pairs", f"{path} has over {MAX_ROWS:,} rows. Check that this is the right file.")
    # A spreadsheet may have numbered more rows than were filled.
    table.sample = rows = [(number, cells) for number, cells in rows if any(cells[1:]) or not cells[0].isdecimal()]
    if not rows:
        raise InputError("Not word pairs", f"{path} has no row of rated words. {_LAYOUT}")
    titles = [*(table.headings or []), *[""] * table.width][: table.width]
    numeric = [place for place in table.places() if is_numeric(table.cells(place))]
    word_places, part_place = _word_columns(table, titles, numeric)
    score_places = _score_columns(titles, [at for at in numeric if at not in word_places], max(word_places), column)
    scores = [_score(f"{table.unit} {number:,}", cells, word_places, score_places) for number, cells in rows]
    first, second = ([cells[place] for _, cells in rows] for place in word_places)
    parts = ["" if part_place is None else _part(cells[part_place]) for _, cells in rows]
    if all(_TAGGED.fullmatch(word) for word in first + second):  # MEN's lemma form: sun-n.
        parts = [_part(a[-1]) if a[-1] == b[-1] else "mixed" for a, b in zip(first, second, strict=True)]
        first, second = [word[:-2] for word in first], [word[:-2] for word in second]
    names = [titles[place] or f"column {place + 1}" for place in score_places]
    title = names[0] if len(names) == 1 else f"the mean of {len(names)} columns ({names[0]} to {names[-1]})"
    notes = table.notes
    if among := [number for number in table.comments if number > rows[0][0]]:
        notes.append(f"Skipped {counted(len(among), 'comment')} among the pairs, the first on line {min(among):,}.")
    return WordPairs(source.name, source.sha256(), title, first, second, scores, parts, notes)


def _is_header(cells: list[str]) -> bool | None:
    """“first,second,5” and “mean,average,0” are pairs, but raters may be numbered."""
    has_numbers = any(map(is_number, cells))
    has_score = len([*filter(None, cells)]) > 2 and _titled(cells, _SCORE_TITLE) and not has_numbers
    has_words = len(_titled(cells, _WORD_TITLE)) == 2 and not (has_numbers and "first" in map(str.lower, cells))
    return True if has_words or has_score else None


def _word_columns(table: InputTable, titles: list[str], numeric: list[int]) -> tuple[list[int], int | None]:
    tags = [place for place in table.places() if all(cell.lower() in _PARTS for cell in table.cells(place))]
    part = next(iter(_titled(titles, _PART_TITLE) or tags), None)
    words = _titled(titles, _WORD_TITLE)
    if len(words) != 2:
        # A word such as 1990 is a number too.
        scores = [place for place in numeric if place > 1 or share(is_number, table.cells(place)) > 0.5]
        words = [place for place in table.places() if place not in (*scores, part)][:2]
    if len(words) != 2:
        raise table.doubt("Not word pairs", "There are not two columns of words.", _LAYOUT)
    return words, part


def _score_columns(titles: list[str], numeric: list[int], last_word: int, wanted: str | None) -> list[int]:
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


def _score(place: str, cells: list[str], word_places: list[int], score_places: list[int]) -> float:
    """Among several raters, one may have skipped the pair."""
    if not all(cells[at] for at in word_places):
        raise InputError("Bad word pair", f"{place} lacks a word. Complete the row or remove it.")
    ratings = [cells[at] for at in score_places if not NO_NUMBER.fullmatch(cells[at])] or [cells[score_places[0]]]
    scores = []
    for cell in ratings:
        if (score := number_in(cell)) is None or abs(score) >= _MAX_SCORE:
            found = f"“{cell}”" if cell else "nothing"
            raise InputError("Bad word pair", f"{place} has {found} for its score. Give it a number or remove the row.")
        scores.append(score)
    return fmean(scores)


def _part(tag: str) -> str:
    return _PARTS.get(tag.lower(), tag)


def _titled(titles: list[str], pattern: re.Pattern[str]) -> list[int]:
    return [place for place, title in enumerate(titles) if pattern.fullmatch(heading_key(title))]
