"""The lines that are always on show: the panes, the current run and any running job."""

from rich.text import Text
from textual.strip import Strip
from textual.widgets import Static

from engine.store.data_warnings import is_circular
from engine.store.items import KnowledgeItem, VectorItem
from sparsekb_tui.cells import meter, plain
from sparsekb_tui.panes.layout import GROUPS
from sparsekb_tui.session import Session
from sparsekb_tui.widgets.line_widget import LineWidget

NEWS_SECONDS = 10
_WORKING = " · working…"
ROOMY_WIDTH = 100


class PaneStrip(LineWidget):
    """The panes under the names of their groups."""

    current = ""

    def point_at(self, title: str) -> None:
        self.current = title
        self.repaint()

    def draw(self, width: int, height: int) -> list[Strip]:
        padding = " " * (width >= ROOMY_WIDTH)
        captions, tabs = Text(" "), Text(" ")
        for group, entries in GROUPS.items():
            part = Text(" ").join(
                Text.assemble(
                    (padding + entry.key, "bold"),
                    f" {entry.title}{padding}",
                    style="bold reverse" if entry.title == self.current else "",
                )
                for entry in entries
            )
            captions += Text(
                f"{padding}{group} ".ljust(len(part), "─")[: len(part)] + "  ", self.theme_styles.pen("faint")
            )
            tabs += part + "  "
        return [self.line(captions, width, "strip"), self.line(tabs, width, "strip")]


class RunLine(Static):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session

    def on_mount(self) -> None:
        self.session.changed.subscribe(self, self._describe)
        self.session.waited.subscribe(self, self._describe)
        self._describe()

    def _describe(self, _: None = None) -> None:
        session, run = self.session, self.session.run
        line = Text(" No run yet", "dim")
        if run:
            vectors, knowledge = session.input_of(run, VectorItem), session.input_of(run, KnowledgeItem)
            data = " + ".join(
                [vectors.name if vectors else f"imported {run.facts.method}", knowledge.name if knowledge else ""]
            )
            line = Text.assemble((" Run ", "dim"), plain(run.name, "bold"), plain(f" · {data}"))
            if knowledge and knowledge.facts.starter:
                line.append(" (not the full ConceptNet)", "italic")
            if is_circular(session.items, run):
                line.append(" · circular scores", "bold italic")
        if not session.workspace.is_writable:
            line.append(" · read-only", "bold")
        if session.slow_fetches:
            line.truncate(max(1, self.size.width - len(_WORKING)), overflow="ellipsis")
            line.append(_WORKING, "bold")
        self.update(line, layout=False)


class JobLine(Static):
    """Shows the running job; or else the last one, if it ended while no app was watching or if it failed."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session

    def on_mount(self) -> None:
        self.session.ticked.subscribe(self, self._describe)
        self._describe()

    def _describe(self, _: None = None) -> None:
        session, line = self.session, Text()
        active, snapshot = session.active_jobs, session.snapshot
        unseen = [job for job in session.jobs if job.id > session.memory.get("seen_job", 0) and not job.is_active]
        latest = [job for job in unseen if job.queue == session.jobs[-1].queue]
        failed = [job for job in latest if job.state == "failed" and not job.was_cancelled]
        if active and snapshot:
            queued = f" +{len(active) - 1}" if len(active) > 1 else ""
            line = Text.assemble(" ▶ ", plain(active[0].title + queued, "bold"), " ", meter(snapshot, 8))
        elif failed:
            line = plain(f" ✗ {failed[0].title} failed (J for details). {failed[0].failure}")
        elif unseen and not self.is_mounted and unseen[-1].state == "done":
            line = plain(f" ✓ {unseen[-1].title} is done (J lists jobs).")
            self.set_timer(NEWS_SECONDS, self._describe)
        if unseen and not failed:
            session.memory["seen_job"] = unseen[-1].id
        self.set_class(bool(failed and not active), "failed")
        self.display = bool(line)
        self.update(line, layout=False)
