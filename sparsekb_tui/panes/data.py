"""Knowledge bases and vectors: getting them, and seeing what is there."""

from functools import partial
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from engine.core.tables import Column, Row, Table
from engine.files.official_downloads import DOWNLOADS
from engine.operations.runs.plans import CONTEXT_RUN, QUICKSTART_RUN
from engine.operations.runs.settings import QuickstartSettings
from engine.operations.workspace.inventory import items_table
from engine.store.items import ITEM_TYPES, Item, KnowledgeItem, RunItem, VectorItem
from sparsekb_tui.dialogs.dialog import Chooser
from sparsekb_tui.dialogs.operation import ask
from sparsekb_tui.panes.items import ItemPane
from sparsekb_tui.panes.pane import Visit
from sparsekb_tui.widgets.sheet import Sheet

_WELCOME = Table(
    "welcome",
    "Welcome. Choose a way to start, and press Enter",
    [Column("choice", ""), Column("detail", "")],
    [
        {"choice": "Quick start", "detail": "Labelled bases in under a minute (90 MB)", "action": "quickstart"},
        {
            "choice": "Download the paper's data",
            "detail": "ConceptNet 5.6 and GloVe 6B (1.3 GB)",
            "action": "paper_data",
        },
        {
            "choice": "Use my files",
            "detail": "Your vectors (v), then your graph (c)",
            "action": "ask('vectors import')",
        },
        {
            "choice": "Quick start in context",
            "detail": "Inside a small GPT-2; a few minutes (350 MB)",
            "action": "quickstart(True)",
        },
    ],
)
_ABOUT = (
    "sparsekb-tui shows what the directions of an embedding mean. It splits each vector into a few parts, called bases,"
    " and names each base with concepts from a graph of words such as ConceptNet.",
    "",
    "Both quick starts use a small starter graph. The first reads the table of words of the model all-MiniLM-L6-v2. The"
    " second runs the language model DistilGPT2 over sentences, and needs the extra “models”.",
    "",
    "Digits switch panes, ? lists the keys and terms, and : finds any action.",
)


class Data(ItemPane):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("v", "ask('vectors import')", "Vectors", tooltip="Import vectors"),
        Binding("c", "ask('kb import')", "Graph", tooltip="Import ConceptNet or your own graph"),
        Binding("d", "download", "Download", tooltip="Download known vectors or ConceptNet"),
        Binding(
            "a",
            "ask('vectors extract')",
            "Model",
            tooltip="Run a model over your text, for its activations on words in context",
        ),
        Binding("t", "ask('vectors train')", "Train", tooltip="Train Word2Vec on your text"),
        Binding("w", "write", "Write these vectors to a file", show=False),
        Binding("Q", "quickstart", "Quick start", show=False),
        Binding("C", "quickstart(True)", "Quick start in context", show=False),
    ]

    def compose(self) -> ComposeResult:
        yield from (self.listing, self.details)

    def item_of(self, row: Row) -> Item | None:
        return self.session.named(ITEM_TYPES[row["kind"]], row["name"]) if "kind" in row else None

    def reload(self) -> None:
        session = self.session
        self.set_class(not session.items, "empty")
        if not session.items:
            self.show_listing(_WELCOME)
            return self.details.say("About", *_ABOUT)
        data = [*session.of_kind(VectorItem), *session.of_kind(KnowledgeItem)]
        steps = {
            "Next: v imports vectors": session.of_kind(VectorItem),
            "Next: c imports a graph, or the starter": session.of_kind(KnowledgeItem),
            "Next: 2, then n, builds a run": session.run,
        }
        title = next(
            (f"Data · {step}" for step, is_done in steps.items() if not (is_done or session.active_jobs)), "Data"
        )

        def show(table: Table) -> None:
            known = [row for section in self.listing.view.sections for row in section.table.rows]
            self.show_listing(table, title)
            # A new item comes under the cursor, so that its details say how it was read.
            if known and len(new := [row for row in table.rows if row not in known]) == 1:
                self.listing.view.go_to("created", new[0]["created"])

        return session.fetch(self, partial(items_table, session.workspace, data, "Data"), show, group="list")

    @on(Sheet.Opened, "#listing")
    async def _open(self, event: Sheet.Opened) -> None:
        event.stop()
        if "action" in event.row:
            await self.run_action(event.row["action"])
        else:
            self.details.take_focus()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "write":
            return self.item is not None and self.item.kind == "vectors"
        return super().check_action(action, parameters)

    def action_ask(self, command: str) -> None:
        ask(self.session, command)

    def action_paper_data(self) -> None:
        ask(self.session, "paper-data")

    def action_quickstart(self, context: bool = False) -> None:
        def open_bases(tables: list[Table]) -> None:
            self.session.announce("The quick start is done.", tables)
            if run := self.session.named(RunItem, CONTEXT_RUN if context else QUICKSTART_RUN):
                self.session.choose("run", run)
                if self.display and self.screen.is_active:
                    self.post_message(Visit("Bases"))

        self.session.perform("quickstart", QuickstartSettings(context=context), open_bases)

    def action_download(self) -> None:
        rows = [
            {"source": name, "kind": each.kind, "about": each.about, "megabytes": each.size and each.size // 10**6}
            for name, each in DOWNLOADS.items()
            if each.kind != "pairs"
        ]
        rows.append({"source": "starter", "kind": "kb", "about": "A small graph that needs no download"})
        rows.append({"source": "hf:", "kind": "vectors", "about": "The token table of a Hugging Face model"})
        columns = [Column("source", "Name"), Column("about", "What"), Column("megabytes", "MB", "int")]

        def picked(row: Row | None) -> None:
            if row:
                ask(self.session, f"{row['kind']} import", {"source": row["source"]})

        self.app.push_screen(Chooser(Table("downloads", "Download", columns, rows)), picked)

    def action_write(self) -> None:
        if item := self.item:
            ask(self.session, "vectors export", {"vectors": item.name, "file": f"{item.name}.txt"})
