"""A run's bases, best first, for a screen. With 100,000 of them a row is best made only when it is wanted."""

from collections.abc import Mapping, Sequence
from copy import copy
from typing import Any, Self

from engine.core.tables import Row
from engine.operations.runs.listing import GRADE_RANKS, bases_outline, best_first, marked
from engine.store.items import RunItem
from engine.store.labels import UNMARKED, Marks, StoredLabels
from engine.store.workspace import Workspace

# In the text that a filter looks through, this parts when a base fires from what it leads to.
SIDE_MARK = "\x1f"


class BaseList:
    def __init__(self, workspace: Workspace, run: RunItem) -> None:
        labels = StoredLabels(workspace, run)
        self.outline, self._extras = bases_outline(workspace, run)
        self.scores, self._stored = labels.scores, labels.columns()
        cells = self._stored.cells
        self._ranks = [GRADE_RANKS[grade] for grade in cells["grade"]]
        self._order = best_first(filter(labels.is_given, cells["base"]), cells)
        self.rule_scores = [score for base in self._order if (score := cells["rule_score"][base]) is not None]
        self._marks: Mapping[int, Marks] = {}
        grades, names, words = cells["grade"], cells["label"], cells["words"]
        rules, said = cells["rule"], labels.explanations
        if leads := self._extras.get("leads_to"):
            names_of, tokens = self._extras["leads_name"], self._extras["promotes"]
            said = {n: f"{SIDE_MARK}{leads[n]} {names_of[n]} {' '.join(tokens[n])}" for n in self._order}
        self._unmarked_texts = [
            _searchable(f"{n} {grades[n]} {names[n]} {words[n]} {rules[n]} {said.get(n, '')}") for n in self._order
        ]
        self.texts = self._unmarked_texts
        self._places = dict(zip(self._order, range(len(self._order)), strict=True))

    def with_marks(self, marks: Mapping[int, Marks]) -> Self:
        twin = copy(self)
        twin._marks, twin.texts = (
            {base: marks[base] for base in marks if base in self._places},
            list(self._unmarked_texts),
        )
        for base, each in twin._marks.items():
            place = self._places[base]
            twin.texts[place] = _searchable(f"{twin[place]['shown_label']} {each['note']} ") + twin.texts[place]
        return twin

    def __len__(self) -> int:
        return len(self._order)

    def __getitem__(self, place: int) -> Row:
        base = self._order[place]
        extras = {key: values[base] for key, values in self._extras.items()}
        return marked(self._stored.record(base), self._marks.get(base, UNMARKED)) | extras

    def values(self, key: str) -> Sequence[Any]:
        """A column, to sort by."""
        if key == "base":
            return self._order
        columns: dict[str, Any] = {**self._stored.cells, **self._extras, "grade": self._ranks}
        values = list(map(columns["label" if key == "shown_label" else key].__getitem__, self._order))
        for base in self._marks if key == "shown_label" else ():
            values[self._places[base]] = self[self._places[base]][key]
        return values


def _searchable(text: str) -> str:
    return text.lower().replace("_", " ")
