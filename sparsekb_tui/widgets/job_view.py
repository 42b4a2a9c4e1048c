"""The running job at length: its stage, progress and falling objective, and what is queued behind it."""

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widgets import Static

from engine.core.plots import Curve, Plot
from sparsekb_tui.cells import bar, duration, plain
from sparsekb_tui.session import Session
from sparsekb_tui.widgets.plot import PlotView


class JobView(Vertical):
    def __init__(self, session: Session) -> None:
        super().__init__(classes="framed")
        self.session = session
        self._summary, self._plot = Static(), PlotView()
        self._drawn: list[float] = []

    def compose(self) -> ComposeResult:
        yield from (self._summary, self._plot)

    def on_mount(self) -> None:
        self.session.ticked.subscribe(self, self._describe)

    def on_show(self) -> None:
        self._describe()

    def _describe(self, _: None = None) -> None:
        jobs, snapshot = self.session.active_jobs, self.session.snapshot
        if not (jobs and snapshot and self.is_on_screen):
            return
        self.border_title = plain(jobs[0].title)
        self.border_subtitle = plain(f"then {', '.join(job.title for job in jobs[1:])}" if jobs[1:] else "x cancels")
        line = plain(snapshot.stage, "bold")
        if snapshot.fraction is not None:
            line += Text(f"  {bar(snapshot.fraction, 24, '┈')} {snapshot.fraction:.0%}", "not bold")
        if snapshot.seconds_left is not None:
            line += Text(f", {duration(snapshot.seconds_left)} left", "not bold")
        self._summary.update(line, layout=False)
        self._plot.display = len(snapshot.objectives) > 1
        if self._plot.display and snapshot.objectives != self._drawn:
            self._drawn = snapshot.objectives
            steps = [float(step) for step in range(1, len(self._drawn) + 1)]
            self._plot.draw(Plot("Objective", "step", [Curve("objective", steps, self._drawn)]))
