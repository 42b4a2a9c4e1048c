"""A run's labelled bases as the catalogue keeps them, with the user's marks. Reading them loads no NumPy."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any, Literal, TypedDict, cast

from db import labels as label_rows
from db.connection import transaction
from engine.core.errors import NotFoundError
from engine.labels.records import LABELS_VERSION, BaseDetail, BaseRecord, Grade, Labelling, Scores
from engine.store.items import RunItem
from engine.store.workspace import Workspace

# Results whose keys start with this depend on the labels, and go when those are replaced.
LABELS_PREFIX = "labels/"
_SCORES_KEY = f"{LABELS_PREFIX}scores"
_CALIBRATION_KEY = f"{LABELS_PREFIX}calibration"
EXPLANATIONS_KEY = "explanations"
# These results depend on neither the words nor the graph.
_LASTING = ("atom_words", EXPLANATIONS_KEY)


class Marks(TypedDict):
    starred: bool
    own_label: str
    note: str


UNMARKED = Marks(starred=False, own_label="", note="")


class Lead(TypedDict):
    """What a base makes its model say."""

    base: int
    # Its name if that is strong, or else its first tokens if their rise is clear, or else `NO_CLEAR_EFFECT`.
    leads_to: str
    # The label of the words that it promotes, or "".
    leads_name: str
    leads_grade: Grade
    leads_p: float | None
    # The share of random directions that raise tokens as far.
    effect_p: float | None
    promotes: list[str]


# Random directions have effects too. A clear one has a lower `effect_p` than this.
CLEAR, NO_CLEAR_EFFECT = 0.5, "no clear effect"
# Of a base that has not been measured.
NO_LEAD: dict[str, Any] = {
    "leads_to": "",
    "leads_name": "",
    "leads_grade": "none",
    "leads_p": None,
    "effect_p": None,
    "promotes": [],
}


@lru_cache(maxsize=4)
def _explanations(workspace: Workspace, run: RunItem) -> dict[int, str]:
    return dict(workspace.result(run, EXPLANATIONS_KEY, version=1))


class StoredLabels:
    """Make one for each look-up, since labels and marks change."""

    def __init__(self, workspace: Workspace, run: RunItem) -> None:
        self.workspace, self.run = workspace, run

    @cached_property
    def scores(self) -> Scores:
        # Of whichever version: labels stay as they were published until the user relabels.
        return cast("Scores", self.workspace.result(self.run, _SCORES_KEY, version=None))

    @property
    def is_current(self) -> bool:
        """Whether today's method made them."""
        return self.workspace.result(self.run, _SCORES_KEY, LABELS_VERSION) is not None

    @property
    def counts(self) -> dict[str, int]:
        return {"labelled": self.scores["labelled"], "strong": self.scores["strong"], "weak": self.scores["weak"]}

    @property
    def notes(self) -> list[str]:
        """Caveats that must follow the labels."""
        return self.run.facts.label_notes + self.scores["notes"]

    @cached_property
    def marks(self) -> dict[int, Marks]:
        """Those of the bases that have any."""
        return {row.pop("base"): row for row in self._rows("notes")}

    @property
    def explanations(self) -> dict[int, str]:
        """Of imported examples: each feature that was given, with what others say of it or "". Else nothing."""
        return _explanations(self.workspace, self.run) if self.run.is_from_examples else {}

    def is_given(self, base: int) -> bool:
        """False for a base that only keeps the place of a feature with no examples."""
        return not self.run.is_from_examples or base in self.explanations

    @property
    def has_rules(self) -> bool:
        return self.run.is_in_context and self.has_any("rule")

    def has_any(self, field: Literal["rule", "holds_from"]) -> bool:
        """Labels of earlier releases have neither."""
        return label_rows.has_any(self.workspace.connection, self.run.id, field)

    def calibration(self) -> dict[str, Any] | None:
        """What random bases reached when these labels were graded, if today's method graded them."""
        return cast("dict[str, Any] | None", self.workspace.result(self.run, _CALIBRATION_KEY, LABELS_VERSION))

    def bases(self) -> list[BaseRecord]:
        return self._rows("bases")

    def given_bases(self) -> list[BaseRecord]:
        return [record for record in self.bases() if self.is_given(record["base"])]

    def columns(self) -> label_rows.Columns:
        """The same, quicker to read and smaller to hold."""
        return label_rows.columns(self.workspace.connection, "bases", self.run.id)

    def base(self, number: int) -> BaseRecord:
        if not 0 <= number < (count := self.run.facts.bases):
            raise NotFoundError("No such base", f"“{self.run.name}” has bases 0 to {count - 1}, not {number}.")
        return cast("BaseRecord", self._rows("bases", number)[0])

    def detail(self, number: int) -> BaseDetail:
        detail = BaseDetail(words=self._rows("top_words", number), concepts=[], runners_up=[])
        for concept in self._rows("base_concepts", number):
            detail["concepts" if concept.pop("in_label") else "runners_up"].append(concept)
        for record in (*detail["words"], *detail["concepts"], *detail["runners_up"]):
            del cast("dict[str, Any]", record)["base"]
        return detail

    def leads(self, number: int | None = None) -> list[Lead]:
        """Of every base in order, or of one. A run has them for all its bases or for none."""
        return self._rows("leads", number) if self.run.is_in_context else []

    def replace_leads(self, leads: list[Lead]) -> None:
        label_rows.replace_rows(self.workspace.connection, "leads", self.run.id, leads)

    def top_words(self, depth: int) -> list[dict[str, Any]]:
        """The first words of every base, as `WordRecord`s that also have their `base`."""
        return label_rows.columns(self.workspace.connection, "top_words", self.run.id, depth=depth).records()

    def matching(self, text: str, **columns: Sequence[str]) -> list[int]:
        """The bases with this text in the given columns, such as `bases=["label"], notes=["note"]`."""
        return label_rows.bases_matching(self.workspace.connection, self.run.id, text, columns)

    def with_rule(self, part: str) -> list[int]:
        return label_rows.bases_with_rule(self.workspace.connection, self.run.id, part) if self.has_rules else []

    def concept_counts(self, part: str) -> dict[str, int]:
        return label_rows.concept_counts(self.workspace.connection, self.run.id, part)

    def mark(self, number: int, starred: bool | None, own_label: str | None, note: str | None) -> None:
        """Change the marks that are not None."""
        self.workspace.require_writable()
        self.base(number)
        given = {"starred": starred, "own_label": own_label, "note": note}
        changes = {name: value for name, value in given.items() if value is not None}
        label_rows.save_note(self.workspace.connection, self.run.id, number, changes)

    def replace(self, labelling: Labelling, has_new_words: bool = False) -> None:
        """Store new labels in one step. The user's marks stay. With another graph or vocabulary, no score does."""
        connection, details = self.workspace.connection, list(enumerate(labelling.details))
        words = (
            {"base": base, "rank": rank, **word} for base, each in details for rank, word in enumerate(each["words"])
        )
        concepts = (
            {"base": base, "rank": rank, "in_label": rank < len(each["concepts"]), **concept}
            for base, each in details
            for rank, concept in enumerate(each["concepts"] + each["runners_up"])
        )
        with transaction(connection):
            label_rows.replace_rows(connection, "bases", self.run.id, labelling.bases)
            label_rows.replace_rows(connection, "top_words", self.run.id, words)
            label_rows.replace_rows(connection, "base_concepts", self.run.id, concepts)
            self.replace_leads([])  # They are named after the labels are stored.
            if has_new_words:
                kept = {key: value for key in _LASTING if (value := self.workspace.result(self.run, key, 1))}
                self.workspace.save_results(self.run, kept, 1, "")
            results = {_SCORES_KEY: labelling.scores, _CALIBRATION_KEY: labelling.calibration}
            self.workspace.save_results(self.run, results, LABELS_VERSION, LABELS_PREFIX)

    def _rows(self, table: label_rows.LabelTable | Literal["notes"], number: int | None = None) -> list[Any]:
        return label_rows.columns(self.workspace.connection, table, self.run.id, number).records()
