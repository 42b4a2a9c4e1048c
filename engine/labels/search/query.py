"""What a description asks for: its telling words, and on which side of the base each stands."""

from typing import NamedTuple

import regex

from engine.labels.search.names import ARTICLES, terms_named
from engine.labels.search.terms import Side, tokens

MOST_WISHES, LONGEST_NAME = 24, 4

_QUOTED = regex.compile(r"""(?<!\w)(?:"(.+?)"|“(.+?)”|‘(.+?)’|'(?!s\b)(.+?)'|`(.+?)`)(?!\w)""")
_ONE_SIDE = regex.compile(r"\s*(leads?\s+to|fires?\s+on)\b:?", regex.IGNORECASE)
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
    # The terms that it is a name of.
    named: tuple[str, ...] = ()
    is_quoted: bool = False


class Query(NamedTuple):
    wishes: list[Wish]
    # Whether what a base fires on counts, and what it leads to.
    fires: bool = True
    leads: bool = True


def read_query(text: str) -> Query:
    if not (opening := _ONE_SIDE.match(text)):
        return Query(_wishes(text))
    fires = opening[1][0] in "fF"
    return Query(_wishes(text[opening.end() :]), fires, not fires)


def _wishes(text: str) -> list[Wish]:
    words: list[tuple[str, bool]] = []
    for number, stretch in enumerate(_QUOTED.split(text)):
        words += [(word, number % (_QUOTED.groups + 1) > 0) for word in tokens(stretch or "")]
    wishes: list[Wish] = []
    side: Side = "on"
    at = 0
    while at < len(words):
        (word, is_quoted), length = words[at], 1
        before, is_last = words[at - 1][0] if at else "", at == len(words) - 1
        if is_quoted or (word in _FILLERS and is_last and (before in _MENTIONS or before in _CUES)):
            wishes.append(Wish(word, side, (), True))
        elif name := _name_at(words, at):
            wishes.append(Wish(" ".join(name), side, terms_named(name)))
            length = len(name)
        elif word in _CUES:
            side = _CUES[word]
        elif word not in _FILLERS:
            wishes.append(Wish(word, side))
        at += length
    return list(dict.fromkeys(wishes or [Wish(word, "on", (), True) for word, _ in words]))[:MOST_WISHES]


def _name_at(words: list[tuple[str, bool]], at: int) -> list[str]:
    """The longest name that starts here."""
    for end in range(min(len(words), at + LONGEST_NAME + 1), at, -1):
        name = [word for word, _ in words[at:end]]
        is_bare = not {name[0], name[-1]} & {*ARTICLES, "-"} and not any(is_quoted for _, is_quoted in words[at:end])
        if is_bare and terms_named(name):
            return name
    return []
