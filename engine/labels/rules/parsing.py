"""A rule from its text, as the product writes it or as a person types it."""

import re
import unicodedata

from engine.core.errors import InputError
from engine.labels.rules.classes import CLASS_NAMES
from engine.labels.rules.places import POSITIONS
from engine.labels.rules.rule import ANYTHING, CONCEPT_WORDS, EMPHASES, TIERS, Clause, Item, Items, Rule, Slot

LONGEST_RULE = 2_000
_HELP = "A rule reads like: “cat, dog” etc.; weakly animal words; mostly after “the”"

_QUOTED = re.compile(r"""(?<![^\s,;])(?:“(.+?)”|"(.+?)"|‘(.+?)’|'(.+?)')(?![^\s,;.])""")
_HELD = re.compile(r"\0(\d+)\0")
# What a label puts in front of its rule.
_NAME = re.compile(r"^[^\0:;]+: ")
_LOOSELY = re.compile(r",? ?\b(?:etc\b\.?|and the like\b)")
_SLOTS: dict[str, Slot] = {"soon after": "soon after", "after": "after", "before": "before", "near": "near"}
_CONDITION = re.compile(rf"(?<![\w-])({'|'.join([*POSITIONS, *_SLOTS])})(?![\w-])")
_SEPARATOR = re.compile(r",|\b(?:or|and)\b")
_ARTICLE = re.compile(r"^(?:an?|any|the) ")
_CLASSES = {_ARTICLE.sub("", name).lower(): name for name in CLASS_NAMES}


def parse_rule(text: str) -> Rule:
    if len(text) > LONGEST_RULE:
        raise _refusal(f"It is longer than {LONGEST_RULE:,} characters")
    quoted: list[str] = []

    def hold(match: re.Match[str]) -> str:
        quoted.append(match[match.lastindex or 0])
        return f"\0{len(quoted) - 1}\0"

    plain = _QUOTED.sub(hold, " ".join(unicodedata.normalize("NFC", text).replace("\0", " ").split())).lower()
    if stray := re.search(r'[“”"]', plain):
        raise _refusal(f"A {stray[0]} has no partner, or a quoted word touches the next one")
    plain, marks = _LOOSELY.subn("", _NAME.sub("", plain))
    clauses = tuple(_clause(part, quoted) for part in plain.rstrip(". ").split(";") if part.strip())
    if not any(clause.opening in TIERS for clause in clauses):
        raise _refusal("It names nothing to fire on")
    return Rule(clauses, marks > 0)


def _clause(text: str, quoted: list[str]) -> Clause:
    opening, _, rest = text.strip().partition(" ")
    if opening not in TIERS | EMPHASES or not rest:
        opening, rest = "", text
    targets, *others = _CONDITION.split(rest)
    condition: list[tuple[Slot, Items]] = []
    for keyword, listed in zip(others[::2], others[1::2], strict=True):
        items = _items(listed, quoted)
        if (keyword in _SLOTS) != bool(items):
            raise _refusal(f"“{keyword}” must have {'nothing' if items else 'a word or a class'} after it")
        if keyword in _SLOTS:
            condition.append((_SLOTS[keyword], items))
        else:
            earlier = condition.pop()[1] if condition and condition[-1][0] == "position" else ()
            condition.append(("position", (*earlier, Item("position", keyword))))
    if any(listed.split()[-1:] != ["or"] for listed in others[1:-1:2]):
        raise _refusal("Two conditions of one clause need “or” between them. For both at once, add “; only after …”")
    items = _items(targets, quoted)
    if opening in EMPHASES and (items or not condition):
        raise _refusal(f"“{opening}” must be followed by a condition, such as after “the”")
    if not items and not condition:
        raise _refusal("A clause names nothing to fire on")
    return Clause(opening, items, tuple(condition))


def _items(text: str, quoted: list[str]) -> Items:
    items: list[Item] = []
    for part in map(str.strip, _SEPARATOR.split(text)):
        if not _HELD.sub("", part).strip():
            items += (Item("word", word) for held in _HELD.findall(part) for word in _words(quoted[int(held)]))
        elif _HELD.search(part):
            raise _refusal(f"“{_HELD.sub('', part).strip()}” stands beside a quoted word with no comma between them")
        elif part != ANYTHING:
            items.append(named_item(part))
    return tuple(items)


def named_item(text: str) -> Item:
    """The class of this name, or else the concept."""
    if (name := _ARTICLE.sub("", text.lower())) in _CLASSES:
        return Item("class", _CLASSES[name])
    return Item("concept", name.removesuffix(f" {CONCEPT_WORDS}").replace(" ", "_"))


def _words(text: str) -> list[str]:
    words = re.split(r", |(?<=[^\W\d]),(?=\w)", text) if any(map(str.isalnum, text)) else [text]
    return list(filter(None, map(str.strip, words)))


def _refusal(cause: str) -> InputError:
    return InputError("Not a rule", f"{cause}. {_HELP}")
