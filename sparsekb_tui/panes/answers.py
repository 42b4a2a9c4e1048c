"""Pages whose answer leads on to something else."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar

from textual.binding import Binding, BindingType

from engine.core.tables import Column, Table
from engine.core.text import listed
from engine.store.items import RunItem, VectorItem
from sparsekb_tui.notes import notes_of
from sparsekb_tui.panes.page import Page
from sparsekb_tui.panes.pane import Asking, Place, Visit

FIRST_SEEDS = 3


class DiffPage(Page):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("m", "match", "Match", tooltip="Open this base's best match in the other run")
    ]

    def show(self, tables: list[Table]) -> None:
        # Nobody would find the counts and caveats below thousands of bases.
        bases, summary = tables
        super().show([replace(summary, notes=notes_of(tables)), replace(bases, notes=[])])

    def action_match(self) -> None:
        row = self.result.sheet.view.row or {}
        other = next((run for run in self.session.of_kind(RunItem) if run.name == row.get("other")), None)
        if other and row["match"] is not None:
            self.post_message(Visit("Explore", Place(other.id, "base", str(row["match"]), "Ask")))
        else:
            self.session.tell("Move to a base that has a match first.")


class MatchPage(Page):
    def show(self, tables: list[Table]) -> None:
        """A reader wants each match's rule, where a script wants its characters."""
        if (first := tables[0]).key == "matches":
            columns = [replace(each, hidden=each.key in ("start", "end")) for each in first.columns]
            tables = [replace(first, columns=[*columns, Column("rule", "Rule", wraps=True)])]
        super().show(tables)


class StudyPage(Page):
    def action_ask(self, values: Mapping[str, Any] | None = None) -> None:
        super().action_ask(values if self.is_answered else {"seeds": FIRST_SEEDS, **(values or {})})


class ContrastPage(Page):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("d", "remove", "Remove", tooltip="Save vectors without the significant bases, and measure the effect"),
        Binding("w", "profile", "Words", tooltip="Show other words across the significant bases"),
    ]
    _significant: tuple[int, ...] = ()

    def action_ask(self, values: Mapping[str, Any] | None = None) -> None:
        """Texts that came with columns are most likely to be compared by one."""
        vectors = self.session.input_of(self.session.run, VectorItem)
        columns = (vectors and not values and vectors.facts.columns) or []
        first = next((name for name in columns if not re.fullmatch(r"(.*[\W_])?id", name.lower())), None)
        super().action_ask({"by": first} if first and not self.is_answered else values)
        if columns[1:]:
            self.session.tell(f"The texts have the columns {listed(columns)}.")

    def show(self, tables: list[Table]) -> None:
        # Removing the bases of every class would leave little, so only the one under the cursor is meant.
        rows = [] if self.values.get("by") else tables[0].rows
        self._significant = tuple(row["base"] for row in rows if row["significant"])
        super().show(sorted(tables, key=lambda table: not table.leads))

    @property
    def _bases(self) -> list[int]:
        """The significant ones, and the one under the cursor."""
        row = self.result.sheet.view.row or {}
        return list(dict.fromkeys([*self._significant, *([row["base"]] if "base" in row else [])]))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in ("remove", "profile") or bool(self.values)

    def action_remove(self) -> None:
        kept = {key: self.values[key] for key in ("run", "words", "against")}
        self.post_message(Visit("Ask", Asking("edit", {**kept, "remove": self._bases})))

    def action_profile(self) -> None:
        self.post_message(Visit("Ask", Asking("profile", {"run": self.values["run"], "bases": self._bases})))
