"""Searches that the Paths pane runs in a thread. The engine is imported there too, as it loads numba."""

import threading
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from engine.core.errors import CancelledError
from engine.core.progress import Progress
from engine.core.tables import Row, Table
from engine.operations.paths.settings import GroupSettings, PathSettings
from engine.store.items import Item
from sparsekb_tui.notes import notes_of

if TYPE_CHECKING:
    from engine.paths.graph import Graph

COMPLETIONS = 8


def prepare() -> None:
    from engine.paths.search import warm_up

    warm_up()


@lru_cache(maxsize=1)
def _graph(knowledge: Item) -> "Graph":
    from engine.knowledge.base import KnowledgeBase
    from engine.paths.graph import Graph

    return Graph(KnowledgeBase(knowledge.folder))


def complete(knowledge: Item | None, text: str, language: str) -> list[str]:
    return _graph(knowledge).knowledge.complete(text, language, COMPLETIONS) if knowledge else []


class Search(Progress):
    """Cancelling a worker does not stop its thread, so the search checks a flag as it advances."""

    def __init__(
        self, knowledge: Item, settings: PathSettings | GroupSettings, on_rounds: Callable[[Table], object]
    ) -> None:
        super().__init__()
        self.knowledge, self.settings, self.on_rounds = knowledge, settings, on_rounds
        self._cancelled = threading.Event()

    def cancel(self) -> None:
        self._cancelled.set()

    def advance(self, amount: float = 1) -> None:
        if self._cancelled.is_set():
            raise CancelledError

    def run(self) -> "Finding":
        from engine.operations.paths.groups import query_group
        from engine.operations.paths.query import ROUND_COLUMNS, query_path

        if isinstance(self.settings, GroupSettings):
            return _group_finding(query_group(_graph(self.knowledge), self.settings, self))
        rounds: list[Row] = []

        def report(row: Row) -> None:
            self.advance()
            rounds.append(row)
            self.on_rounds(Table("rounds", "Rounds", ROUND_COLUMNS, [*rounds]))

        return _path_finding(query_path(_graph(self.knowledge), self.settings, report))


class Finding(NamedTuple):
    """A search's result as the pane shows it."""

    outcome: str
    # Of the path, or the group's average.
    length: float | None
    tables: list[Table]


def _group_finding(tables: list[Table]) -> Finding:
    length, chance = (tables[-1].rows[0][key] for key in ("apl", "apl_random"))
    outcome = "no paths" if length is None else f"average path length {length:.2f}"
    outcome += f", random words {chance:.2f}" if length and chance else ""
    return Finding(outcome, length, [replace(tables[0], notes=notes_of(tables))])


def with_short_headings(matrix: Table, width: int) -> Table:
    """Cut the words above the matrix until it fits. The rows spell them out in the same order."""
    names, *lengths = matrix.columns
    room = max(3, (width - max(len(row["word"]) for row in matrix.rows) - 6) // len(lengths) - 2)
    cut = [replace(column, title=column.title[:room], help=f"Edges to {column.title}.") for column in lengths]
    return replace(matrix, columns=[names, *cut])


def _path_finding(tables: list[Table]) -> Finding:
    path, steps, rounds, alternatives = tables
    best = path.rows[0]
    outcome = f"length {best['length']}, weight {best['weight']:.6g}" if best["path"] else best["outcome"]
    steps = replace(steps, title="Best path" if best["path"] else "No path", notes=notes_of([path, steps]))
    sentences = [replace(column, hidden=column.key != "sentence") for column in alternatives.columns]
    alternatives = replace(alternatives, columns=sentences)
    shown = [table for table in (steps, alternatives, rounds) if table.rows or table.notes]
    return Finding(f"{outcome} · {best['raised']:,} raised", best["length"], shown)
