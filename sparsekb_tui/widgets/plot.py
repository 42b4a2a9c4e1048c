"""Figures in the terminal."""

from collections.abc import Iterator
from itertools import cycle

from rich.text import Text
from textual_plotext import PlotextPlot

from engine.core.plots import Curve, Plot
from sparsekb_tui.cells import plain

# Markers differ as well as colours, so that curves can be told apart without colour.
_LINES = (("braille", "cyan"), ("•", "magenta"), ("+", "green"), ("~", "blue"), ("o", "red"), ("#", "cyan"))
_MARKS = (("●", "cyan"), ("▲", "magenta"), ("■", "green"), ("◆", "blue"), ("o", "red"), ("#", "cyan"))
_FILLS = (("░", "cyan"), ("█", "magenta"))
_POINTS = 300
# A bar lower than this share of the tallest would still fill a whole row, so it is left out.
_LOWEST_BAR = 0.02


def _looks(plot: Plot) -> Iterator[tuple[Curve, tuple[str, str]]]:
    return zip(plot.curves, cycle(_FILLS if plot.is_histogram else _MARKS if plot.marks_points else _LINES))


def _ticks(xs: list[float]) -> list[float]:
    low, high = min(xs), max(xs)
    spread = (low + (high - low) * part / 4 for part in range(5))
    are_whole = all(x == round(x) for x in xs)
    return sorted({float(round(tick) if are_whole else f"{tick:.3g}") for tick in spread})


def legend(plot: Plot) -> Text:
    entries = [(marker.replace("braille", "⠤"), colour, curve.name) for curve, (marker, colour) in _looks(plot)]
    entries += [("X", "red", "labels end")] if any(curve.cross for curve in plot.curves) else []
    return Text("   ").join(Text.assemble((marker, colour), " ", plain(name)) for marker, colour, name in entries)


class PlotView(PlotextPlot):
    def __init__(self, plot: Plot | None = None) -> None:
        super().__init__()
        if plot:
            self.draw(plot)

    def draw(self, plot: Plot) -> None:
        plt = self.plt
        plt.clear_data()
        for curve, (marker, colour) in _looks(plot):
            lowest = _LOWEST_BAR * max(curve.y) if plot.is_histogram else min(curve.y)
            points = [(x, y) for x, y in zip(curve.x, curve.y, strict=True) if y >= lowest]
            xs, ys = zip(*points[:: max(1, len(points) // _POINTS)], strict=True)
            plt.plot(xs, ys, marker="braille" if plot.marks_points else marker, color=colour, fillx=plot.is_histogram)
            for x, low, high in curve.intervals:
                plt.plot([x, x], [low, high], marker="braille", color=colour)
            if plot.marks_points:
                plt.scatter(xs, ys, marker=marker, color=colour)
        for cross in (curve.cross for curve in plot.curves if curve.cross):
            plt.scatter([cross[0]], [cross[1]], marker="X", color="red", style="bold")
        if plot.is_histogram:
            plt.xlim(-1, 1)
            plt.ylim(0, plot.ceiling)
            plt.yticks([0, plot.ceiling or 1], ["0%", f"{plot.ceiling:.0%}"])
        ticks = [-1.0, 0.0, 1.0] if plot.is_histogram else _ticks([x for curve in plot.curves for x in curve.x])
        plt.xticks(ticks, [f"{tick:g}" for tick in ticks])
        plt.frame(False)
        self.border_title, self.border_subtitle = plain(plot.title), plain(plot.x_label)
        self.refresh()
