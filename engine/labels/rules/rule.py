"""What a rule is made of, and how it is written."""

from dataclasses import dataclass
from itertools import groupby
from typing import Literal, NamedTuple

# How much a clause adds, by the word that opens it.
TIERS = {"": 1.0, "also": 0.45, "weakly": 0.2}
# A clause that opens so scales the clauses with no condition: by this much, plus 1 where its own condition holds.
EMPHASES = {"more": 1.0, "mostly": 0.3, "only": 0.0}
# A rule says that a base fires where it gives at least this. Less buys little correlation, and costs detection.
LEAST_STRENGTH = 0.1

# Where an item is looked for: in the place itself, round it, or among the facts about its position.
Slot = Literal["", "after", "soon after", "before", "near", "position"]
ANYTHING, LOOSELY, CONCEPT_WORDS = "anything", "etc.", "words"


class Item(NamedTuple):
    """A word is as it stands in quotes: “cat”, the piece “-ly”, a pattern such as “un*”, or a phrase."""

    kind: Literal["word", "class", "concept", "position"]
    text: str

    @property
    def shares_quotes(self) -> bool:
        return self.kind == "word" and any(map(str.isalnum, self.text)) and not self.has_several_words

    @property
    def has_several_words(self) -> bool:
        return self.kind == "word" and " " in self.text

    @property
    def is_pattern(self) -> bool:
        return self.shares_quotes and "*" in (self.text[0], self.text[-1])

    def __str__(self) -> str:
        if self.kind == "concept":
            return f"{self.text.replace('_', ' ')} {CONCEPT_WORDS}"
        return f"“{self.text}”" if self.kind == "word" else self.text


Items = tuple[Item, ...]
# Any of its parts will do.
Condition = tuple[tuple[Slot, Items], ...]


class Clause(NamedTuple):
    # One of `TIERS` or `EMPHASES`.
    opening: str
    # None at all means anything.
    targets: Items
    condition: Condition = ()

    @property
    def lists(self) -> list[tuple[Slot, Items]]:
        return [("", self.targets), *self.condition]


@dataclass(frozen=True)
class Rule:
    clauses: tuple[Clause, ...]
    # Whether each word also stands for those near it in the model's token table.
    is_loose: bool = False

    @property
    def items(self) -> list[Item]:
        return [item for clause in self.clauses for _, items in clause.lists for item in items]

    def __str__(self) -> str:
        clauses, is_marked = [], not self.is_loose
        for clause in self.clauses:
            lists = []
            for slot, items in clause.lists:
                lists.append(_listed(slot, items))
                if not is_marked and any(item.kind == "word" for item in items):
                    lists[-1], is_marked = f"{lists[-1]} {LOOSELY}", True
            targets = lists[0] or ANYTHING * (clause.opening in TIERS)
            clauses.append(" ".join(filter(None, (clause.opening, targets, " or ".join(lists[1:])))))
        return "; ".join(clauses)


def _listed(slot: Slot, items: Items) -> str:
    parts: list[str] = []
    for shares_quotes, group in groupby(items, lambda item: item.shares_quotes):
        run = list(group)
        parts += [f"“{', '.join(item.text for item in run)}”"] if shares_quotes else map(str, run)
    return " or ".join(parts) if slot == "position" else f"{slot} {', '.join(parts)}".strip()
