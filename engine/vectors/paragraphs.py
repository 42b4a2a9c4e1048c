"""Text that was wrapped at a fixed width, as books are."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from engine.files.cells import share

_WIDTHS = range(30, 161)
_ENDS_SENTENCE = re.compile(r"[.!?。][\"'”’)\]_*]*\s*$")
# Tweets and snippets may be as even in length as a book's lines, but do not fall into paragraphs.
_USUAL_MOST_LINES = 50
# A file with no blank line must not become one string.
_MOST_LINES = 10_000


def is_wrapped(lines: Sequence[str]) -> bool:
    """Whether lines break where the next word would not fit, in the midst of paragraphs that end as sentences do."""
    lines = [line.rstrip() for line in lines]
    breaks = [(line, following) for line, following in pairwise(lines) if _runs_on(line, following)]
    if len(breaks) < 2 or (width := sorted(len(line) for line, _ in breaks)[len(breaks) * 9 // 10]) not in _WIDTHS:
        return False
    # The slack is for people and programs that even out their lines.
    full = share(lambda pair: len(pair[0]) + 1 + len(pair[1].split()[0][:20]) > 0.9 * width, breaks)
    ending = share(lambda pair: _ENDS_SENTENCE.search(pair[0]), breaks)
    capital = share(lambda pair: pair[1].lstrip()[0].isupper(), breaks)
    whole = [each for each in paragraphs(lines) if len(each) > width]
    has_paragraphs = len(breaks) <= _USUAL_MOST_LINES * len(whole) and share(_ENDS_SENTENCE.search, whole) >= 0.4
    # A few sentences on their own lines also seem to run on if they have no capitals.
    is_enough = len(breaks) >= 8 or not "".join(lines).islower()
    return full >= 0.75 and ending <= 0.35 and capital <= 0.5 and has_paragraphs and is_enough


def paragraphs(lines: Iterable[str]) -> Iterator[str]:
    """A paragraph ends at a blank line, or before an indented one."""
    held: list[str] = []
    for line in lines:
        if held and (not _runs_on(held[-1], line) or len(held) == _MOST_LINES):
            yield _joined(held)
            held = []
        if line.strip():
            held.append(line)
    if held:
        yield _joined(held)


def _runs_on(line: str, following: str) -> bool:
    is_indented = following[:1].isspace() and not line[:1].isspace() and _ENDS_SENTENCE.search(line)
    return bool(line.strip() and following.strip() and not is_indented)


def _joined(lines: list[str]) -> str:
    """A word that was broken at its hyphen is whole again."""
    return re.sub(r"-\n(?<=\w-\n)", "-", "\n".join(map(str.strip, lines))).replace("\n", " ")
