"""A `scene` table as labelled points in three dimensions, turned with the keys."""

import math
from collections import Counter
from typing import ClassVar

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual.binding import Binding, BindingType
from textual.strip import Strip

from engine.core.tables import Row, Table
from engine.core.text import printable
from engine.enrich.turning import turn
from sparsekb_tui.notes import notes_of, pointer_to_notes
from sparsekb_tui.widgets.line_widget import LineWidget, clipped
from sparsekb_tui.widgets.scene_canvas import Canvas, Cell

STEP = math.pi / 18
COLOURS = ("cyan", "yellow", "magenta", "green", "red", "bright_blue", "dark_orange", "medium_purple1")
LEGEND_WIDTH = 24
# The words that moved furthest are listed, and leave a trail from where they were.
FURTHEST = 5
# A terminal's cells are about twice as tall as they are wide.
_CELL_ASPECT = 2.2
_MARKERS = ((-0.25, "·"), (0.25, "•"), (math.inf, "●"))


class SceneView(LineWidget, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left,h", "turn(-1, 0)", "Turn", key_display="←↓↑→", tooltip="Turn left"),
        Binding("right,l", "turn(1, 0)", "Turn right", show=False),
        Binding("up,k", "turn(0, -1)", "Tilt up", show=False),
        Binding("down,j", "turn(0, 1)", "Tilt down", show=False),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.yaw, self.pitch = 0.0, 0.0
        self.rows: list[Row] = []
        self._tables: list[Table] = []
        self._origins: list[Row] = []
        self._title, self._caption = "", "Loading the vectors…"

    def show(self, title: str, caption: str, table: Table, origins: list[Row]) -> None:
        """`origins` holds the same words before enriching, if their moves are to be shown."""
        self._title, self._caption, self.rows, self._origins = title, caption, table.rows, origins
        self._tables = [table]
        self.repaint()

    @property
    def results(self) -> list[Table]:
        return self._tables

    def action_turn(self, across: int, down: int) -> None:
        self.yaw, self.pitch = self.yaw + across * STEP, self.pitch + down * STEP
        self.repaint()

    def watch_has_focus(self, _: bool) -> None:
        self.repaint()

    def draw(self, width: int, height: int) -> list[Strip]:
        legend_width = max(LEGEND_WIDTH, width // 5) if width >= 3 * LEGEND_WIDTH else 0
        canvas = Canvas(max(width - 2 - legend_width, 0), max(height - 2, 0))
        bases = Counter(row["base"] for row in self.rows if row.get("base") is not None).most_common(len(COLOURS))
        colours = {base: colour for (base, _), colour in zip(bases, COLOURS, strict=False)}
        moves = range(len(self._origins))
        furthest = sorted(moves, key=lambda place: -self.rows[place]["moved"])[:FURTHEST]
        unnamed = self._plot(canvas, colours, furthest) if self.rows else 0
        legend = self._legend(colours, furthest, legend_width - 1) if legend_width and self.rows else []
        ground, is_lit = self.theme_styles.ground("body"), self.has_focus
        lines = [self.edge(self._title, width, is_lit, is_top=True)]
        for number, cells in enumerate(canvas.rows()):
            cells += [(" ", ""), *legend[number]] if number < len(legend) else []
            segments = [Segment(text, ground + Style.parse(style) if style else ground) for text, style in cells]
            lines.append(self.between_sides(segments, width, is_lit))
        notes = notes_of(self.results)
        caption = " ".join(filter(None, (self._caption, *notes, f"{unnamed} unlabelled." * bool(unnamed))))
        if notes and cell_len(caption) > width - 6:
            caption = f"{pointer_to_notes(self.results)} · {caption}"
        return [*lines, self.edge(caption, width, is_lit, is_top=False)][:height]

    def _plot(self, canvas: Canvas, colours: dict[int, str], furthest: list[int]) -> int:
        """Gives the number of words that found no room for their label."""
        tall = (canvas.height - 1) / 2
        wide = min(canvas.width / 2 - 4, 2 * _CELL_ASPECT * tall)

        def project(rows: list[Row]) -> list[tuple[int, int, float]]:
            turned = turn(((row["x"], row["y"], row["z"]) for row in rows), self.yaw, self.pitch)
            return [(round(canvas.width / 2 + x * wide), round(tall - y * tall), depth) for x, y, depth in turned]

        canvas.axes(self.yaw, self.pitch)
        spots, origins = project(self.rows), project(self._origins)
        styles = [colours.get(row.get("base", -1), "") for row in self.rows]
        # Nearer points hide further ones, but labels go to the first words, which are those that were asked for.
        for (x, y, depth), style in sorted(zip(spots, styles, strict=True), key=lambda pair: -pair[0][2]):
            canvas.write(x, y, (next(marker for limit, marker in _MARKERS if depth < limit), style))
        unnamed = 0
        for row, (x, y, _), style in zip(self.rows, spots, styles, strict=True):
            word = clipped(printable(row["word"]), LEGEND_WIDTH), style
            has_move = self._origins and canvas.label(x, y, word, (f" {row['moved']:.0f}°", "dim"))
            unnamed += not (has_move or canvas.label(x, y, word))
        for place in furthest:
            canvas.trail(origins[place][:2], spots[place][:2], f"dim {styles[place]}")
        return unnamed

    def _legend(self, colours: dict[int, str], furthest: list[int], width: int) -> list[list[Cell]]:
        def entry(text: str, style: str = "") -> list[Cell]:
            return [(clipped(printable(text), width), style)]

        lines: list[list[Cell]] = []
        if colours:
            examples = {row["base"]: row for row in self.rows}
            lines.append(entry(f"Bases of {self.rows[0]['run']}", "bold"))
            for base, colour in colours.items():
                doubt = "? " if examples[base]["grade"] == "weak" else ""
                lines.append(entry(f"{base} {doubt}{examples[base]['label']}", colour))
            lines.append(entry("uncoloured: others" if len(examples) > len(colours) else "", "dim"))
        if furthest:
            lines.append(entry("Moved most (˙˙˙ trail)", "bold"))
            lines += [entry(f"{row['moved']:3.0f}° {row['word']}") for row in map(self.rows.__getitem__, furthest)]
        return [*lines, entry("● near  • middle  · far", "dim")]
