"""What a description asks for: its telling words, and on which side of the base each stands."""

from collections.abc import Iterator
from typing import NamedTuple

import regex

from engine.labels.search.names import ARTICLES, terms_named
from engine.labels.search.terms import SIDES, Side, tokens

MOST_WISHES, LONGEST_NAME = 24, 4

_QUOTED = regex.compile(r"""(?<!\w)(?:"(.+?)"|“(.+?)”|‘(.+?)’|'(?!s\b)(.+?)'|`(.+?)`)(?!\w)""")
_DIRECTION = regex.compile(r"\b(leads\s+to|fires\s+on)\b", regex.IGNORECASE)
_CUES: dict[str, Side] = {
    **dict.fromkeys(("after", "following", "follows", "preceded"), "after"),
    **dict.fromkeys(("before", "preceding", "precedes", "followed", "introducing"), "before"),
    **dict.fromkeys(("near", "about"), "near"),
    **dict.fromkeys((";", ":"), "on"),
}
# After one of these, the next word is meant as it stands: the word and.
_MENTIONS = frozenset({"word", "token", "preposition", "pronoun", "conjunction", "article", "determiner", "verb"})
_FILLERS = frozenset(
    """a an the of and or in on at to for from with by as that which is are be it its their this these such like
    especially mostly mainly often usually also sometimes typically chiefly various other similar related etc e g eg
    word words token tokens term terms form forms variant variants mention mentions context contexts text texts
    phrase phrases used meaning sense including plus some kind kinds type types right just immediately
    , . ( ) / - ' " 's""".split()  # noqa: SIM905
)


class Wish(NamedTuple):
    """A word or a name, as it was typed but in lower case."""

    text: str
    side: Side
    # All that will do. The others count for less.
    sides: tuple[Side, ...]
    # The terms that it is a name of.
    named: tuple[str, ...] = ()
    is_quoted: bool = False


def wishes_in(text: str) -> list[Wish]:
    """What follows “fires on” or “leads to” is sought on that side alone."""
    first, *others = _DIRECTION.split(text)
    stretches = [(first, SIDES)]
    for direction, stretch in zip(others[::2], others[1::2], strict=True):
        stretches.append((stretch, SIDES[:-1] if direction[0] in "fF" else SIDES[-1:]))
    wishes = [wish for stretch, sides in stretches for wish in _wishes(stretch, sides)]
    if not wishes:  # Fillers are meant as they stand if they are all that there is.
        wishes = [Wish(word, sides[0], sides, (), True) for stretch, sides in stretches for word in tokens(stretch)]
    return list(dict.fromkeys(wishes))[:MOST_WISHES]


def _wishes(text: str, sides: tuple[Side, ...]) -> Iterator[Wish]:
    stretches = enumerate(_QUOTED.split(text))
    words = [(word, number % (_QUOTED.groups + 1) > 0) for number, each in stretches for word in tokens(each or "")]
    side, at = sides[0], 0
    while at < len(words):
        (word, is_quoted), length = words[at], 1
        before, is_last = words[at - 1][0] if at else "", at == len(words) - 1
        if is_quoted or (word in _FILLERS and is_last and (before in _MENTIONS or before in _CUES)):
            yield Wish(word, side, sides, is_quoted=True)
        elif name := _name_at(words, at):
            yield Wish(" ".join(name), side, sides, terms_named(name))
            length = len(name)
        elif _CUES.get(word) in sides:
            side = _CUES[word]
        elif word not in _FILLERS and word not in _CUES:
            yield Wish(word, side, sides)
        at += length


def _name_at(words: list[tuple[str, bool]], at: int) -> list[str]:
    """The longest name that starts here."""
    for end in range(min(len(words), at + LONGEST_NAME + 1), at, -1):
        name = [word for word, _ in words[at:end]]
        is_bare = not {name[0], name[-1]} & {*ARTICLES, "-"} and not any(is_quoted for _, is_quoted in words[at:end])
        if is_bare and terms_named(name):
            return name
    return []
