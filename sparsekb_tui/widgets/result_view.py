"""An operation's result: its progress until it comes, then its tables under any figure that they make."""

from collections.abc import Sequence

from textual.app import ComposeResult
from textual.containers import Grid
from textual.widgets import Static

from engine.core.plots import Plot, plots
from engine.core.tables import Table
from sparsekb_tui.cells import meter
from sparsekb_tui.session import BUSY_POLL_SECONDS, Session
from sparsekb_tui.task import Task
from sparsekb_tui.widgets.box import Box
from sparsekb_tui.widgets.plot import PlotView, legend
from sparsekb_tui.widgets.sheet import Sheet


class ResultView(Box):
    def __init__(self, session: Session) -> None:
        super().__init__(id="detail")
        self.session = session
        self.sheet = Sheet("result", shows_legend=True)
        self._figures, self._legend = Grid(id="figures"), Static(id="legend")
        self._plots: list[Plot] = []
        self._followed: Task | None = None

    def compose(self) -> ComposeResult:
        yield from (self._figures, self._legend, self.sheet)

    def show(self, tables: Sequence[Table], title: str, *, keep_place: bool = False) -> None:
        self._followed = None
        self._draw([plot for table in tables for plot in plots(table)])
        self.sheet.show(tables, title, keep_place=keep_place)

    def say(self, title: str, *lines: str) -> None:
        self._followed = None
        self._draw([])
        self.sheet.say(title, *lines)

    def follow(self, title: str, task: Task) -> None:
        """Show the task's progress until something else is shown."""

        def tick() -> None:
            if self._followed is task and not task.is_over:
                advice = ["", "You can look elsewhere meanwhile. x cancels it."] if task.job_ids else []
                self.sheet.say(title, meter(self.session.snapshot_of(task), 24), *advice)
                self.set_timer(BUSY_POLL_SECONDS, tick)

        self._draw([])
        self._followed = task
        tick()

    def _draw(self, drawn: list[Plot]) -> None:
        # A few points need little room, and their table holds the verdict.
        is_small = all(plot.marks_points for plot in drawn)
        if drawn != self._plots:
            self.set_class(is_small, "small-plots")
            self._plots = drawn
            self.set_class(bool(drawn), "plotting")
            self._legend.update(legend(drawn[0]) if drawn else "")
            self._figures.remove_children()
            self._figures.mount_all(map(PlotView, drawn))
            count = len(drawn)
            self._figures.styles.grid_size_columns = 3 if count > 4 or count == 3 else min(2, count) or 1
        self.sheet.view.shows_notes = is_small or self.screen.has_class("wide")
