"""Spreading activation between two words, or among many."""

from functools import partial
from typing import Any, ClassVar, NamedTuple

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container

from engine.core.errors import UserError
from engine.core.tables import Column, Row, Table
from engine.operations.paths.settings import GroupSettings, PathSettings
from engine.paths.settings import SpreadSettings
from engine.store.items import KnowledgeItem
from sparsekb_tui.cells import plain
from sparsekb_tui.dialogs.form import Form
from sparsekb_tui.panes.pane import Pane, Visit, WordGroup
from sparsekb_tui.panes.path_search import Finding, Search, complete, prepare, with_short_headings
from sparsekb_tui.session import Session
from sparsekb_tui.widgets.sheet import Sheet
from sparsekb_tui.widgets.word_pair import WordPair

HISTORY_LENGTH = 200
_HISTORY_COLUMNS = [
    Column("query", "Words"),
    Column("length", "Length", "float", format=".3g"),
    Column("graph", "Graph"),
]


class Matrix(NamedTuple):
    """Path lengths that were on show, and the cell that was opened."""

    title: str
    tables: list[Table]
    row: int
    column: int


class Paths(Pane):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,backspace", "back", "Back", tooltip="Cancel the search, leave the field, or go back"),
        Binding("n", "type", "Two words", tooltip="Type two words to join"),
        Binding("w", "group", "Word list", tooltip="Measure the coherence of any list of words"),
        Binding("o", "options", "Options", tooltip="Choose the knowledge base, the parameters and the limits"),
        Binding("H", "history", "History", tooltip="Go to the history of searches"),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.result, self.history = Sheet("result", opens_rows=True), Sheet("history", opens_rows=True)
        self.pair = WordPair(session, lambda text: complete(self.knowledge, text, self.options.get("language", "en")))
        self._search: Search | None = None
        # What Escape returns to: a matrix, or else the pane that sent the user here.
        self._matrix: Matrix | None = None
        self._origin = ""

    def compose(self) -> ComposeResult:
        yield self.pair
        yield Container(self.result, self.history, id="detail")

    @property
    def options(self) -> dict[str, Any]:
        options: dict[str, Any] = self.session.memory.get("path_options", {})
        return options

    @property
    def knowledge(self) -> KnowledgeItem | None:
        session = self.session
        own = session.input_of(session.run, KnowledgeItem)
        return session.remembered("path_kb", [*session.of_kind(KnowledgeItem), *([own] if own else [])])

    def on_mount(self) -> None:
        self.result.say("Getting ready", "Loading the search kernel…")
        self.session.fetch(self, prepare, self._introduce, is_heavy=True)

    def on_unmount(self) -> None:
        if self._search:
            self._search.cancel()

    def _introduce(self, _: None = None) -> None:
        if self._search:
            return
        first = "Press n and type two words, or w for a list." if self.knowledge else "Press 1 to import a graph first."
        self.result.say("Paths", first, "In the Bases pane, p shows the paths among a base's top words.")

    def arrive(self, request: object) -> None:
        """A request is a `WordGroup` to measure."""
        self._origin = ""
        if isinstance(request, WordGroup):
            self._origin = request.origin
            self.session.memory.update(
                path_kb=request.kb_id, path_options={**self.options, "language": request.language}
            )
            self._start({"words": request.words, "title": request.title})
        super().arrive(request)

    def reload(self) -> None:
        changed = SpreadSettings.from_values(self.options).changes()
        place = f"In {knowledge.name}" if (knowledge := self.knowledge) else "No graph"
        place += " (not the full ConceptNet)" if knowledge and knowledge.facts.starter else ""
        self.pair.border_title = plain(" · ".join([place, *changed]))
        rows = self.session.memory.get("path_history", [])
        self.history.show([Table("history", "History", _HISTORY_COLUMNS, rows, [] if rows else ["Nothing yet."])])

    def _start(self, words: dict[str, Any], matrix: Matrix | None = None) -> None:
        """Search between `first` and `second`, or among `words`."""
        if (knowledge := self.knowledge) is None:
            return self._introduce()
        kind = GroupSettings if "words" in words else PathSettings
        try:
            settings = kind.from_values({**self.options, **words, "kb": knowledge.name})
        except UserError as error:
            return self.result.say(error.title, error.message)
        if self._search:
            self._search.cancel()
        query = ", ".join(words["words"]) if "words" in words else f"{words['first']} → {words['second']}"
        self._matrix = matrix
        self.pair.fill(words.get("first", ""), words.get("second", ""))
        self.result.say(query, "Spreading activation…  Escape cancels.")
        self.result.take_focus()

        def show_rounds(rounds: Table) -> None:
            if search is self._search:
                self.result.show([rounds], f"{query} · searching, Escape cancels")

        def failed(error: UserError) -> None:
            self._search = None
            self.result.say(error.title, error.message)

        def found(finding: Finding) -> None:
            self._search = None
            tables = (
                [with_short_headings(finding.tables[0], self.result.size.width)] if "words" in words else finding.tables
            )
            self.result.show(tables, f"{words.get('title', query)} in {knowledge.name} · {finding.outcome}")
            if "words" in words:
                self.result.view.action_step(2)  # To the first cell that has a path.
            self._remember({"query": query, "graph": knowledge.name, "length": finding.length, **words})
            self.refresh_bindings()

        search = self._search = Search(knowledge, settings, partial(self.app.call_from_thread, show_rounds))
        self.refresh_bindings()
        return self.session.fetch(self, search.run, found, failed, group="search", is_heavy=True)

    def _remember(self, search: Row) -> None:
        history = self.session.memory.get("path_history", [])
        others = [row for row in history if any(row[key] != search[key] for key in ("query", "graph"))]
        self.session.memory["path_history"] = [search, *others][:HISTORY_LENGTH]
        self.reload()

    @on(WordPair.Submitted)
    def _typed(self, event: WordPair.Submitted) -> None:
        self._start({"first": event.first, "second": event.second})

    @on(Sheet.Opened, "#history")
    def _repeat(self, event: Sheet.Opened) -> None:
        event.stop()
        if knowledge := self.session.named(KnowledgeItem, event.row["graph"]):
            self.session.memory["path_kb"] = knowledge.id
        self._start({key: event.row[key] for key in ("first", "second", "words", "title") if key in event.row})

    @on(Sheet.Opened, "#result")
    def _open_cell(self, event: Sheet.Opened) -> None:
        if event.column.key.startswith("to_"):
            event.stop()
            view = self.result.view
            matrix = Matrix(
                self.result.heading, [each.table for each in view.sections], view.cursor, view.sections[0].column
            )
            words = [row["word"] for row in matrix.tables[0].rows]
            self._start(
                {"first": event.row["word"], "second": words[int(event.column.key.removeprefix("to_"))]}, matrix
            )

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "back":
            return bool(self._search or self._matrix or self._origin) or not self.result.view.has_focus
        return self.knowledge is not None

    def action_back(self) -> None:
        if not self.result.view.has_focus:
            self.result.take_focus()
        elif self._search:
            self._search.cancel()
            self._search = None
            self.workers.cancel_group(self, "search")
            self.result.say("Cancelled", "Press n to search again.")
        elif self._matrix:
            (title, tables, cursor, column), self._matrix = self._matrix, None
            self.result.show(tables, title)
            self.result.view.action_step(column)
            self.result.view.action_move(cursor)
        else:
            self.post_message(Visit(self._origin))
        self.refresh_bindings()

    def action_type(self) -> None:
        self.pair.first.focus()

    def action_history(self) -> None:
        self.history.take_focus()

    def action_group(self) -> None:
        def submit(settings: GroupSettings, form: Form) -> None:
            form.close()
            self._start({"words": list(settings.words), "title": "Your words"})

        hidden = [option.name for option in GroupSettings.options() if option.name != "words"]
        self.app.push_screen(
            Form(self.session, "Words, with commas between", GroupSettings, {"kb": "any"}, submit, hidden)
        )

    def action_options(self) -> None:
        def submit(settings: PathSettings, form: Form) -> None:
            form.close()
            kept = {name: value for name, value in settings.record().items() if name not in ("first", "second", "kb")}
            self.session.memory["path_options"] = kept
            if knowledge := self.session.named(KnowledgeItem, settings.kb):
                self.session.choose("path_kb", knowledge)
            self.reload()

        values = {**self.options, "first": "-", "second": "-", "kb": self.knowledge and self.knowledge.name}
        self.app.push_screen(
            Form(self.session, "Search options", PathSettings, values, submit, ("first", "second"), folds=False)
        )
