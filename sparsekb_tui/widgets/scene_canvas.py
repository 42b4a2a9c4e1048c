"""A grid of cells on which points, their labels and a small set of axes keep out of each other's way."""

from collections.abc import Iterator
from itertools import groupby

from rich.cells import cell_len

from engine.enrich.turning import turn

Spot = tuple[int, int]
Cell = tuple[str, str]

_BLANK = " ", ""
# The corner that the axes keep to themselves.
AXES_WIDTH, AXES_HEIGHT = 9, 5


class Canvas:
    """Each cell holds text and a style. Nothing is written over anything but a trail."""

    def __init__(self, width: int, height: int) -> None:
        self.width, self.height = width, height
        self._cells = [[_BLANK] * width for _ in range(height)]
        self._taken = [bytearray(width) for _ in range(height)]

    def write(self, x: int, y: int, *parts: Cell, margin: int = 0) -> bool:
        """Write the parts side by side if there is room, with `margin` free cells at each end."""
        end = x + sum(cell_len(text) for text, _ in parts)
        if not (0 <= y < self.height and 0 <= x < end <= self.width):
            return False
        if any(self._taken[y][max(x - margin, 0) : end + margin]):
            return False
        self._taken[y][x:end] = b"\1" * (end - x)
        self._cells[y][x:end] = [("", "")] * (end - x)
        for text, style in parts:
            if cell_len(text):
                self._cells[y][x] = text, style
                x += cell_len(text)
        return True

    def label(self, x: int, y: int, *parts: Cell) -> bool:
        """Write beside a point, as near as there is room."""
        length = sum(cell_len(text) for text, _ in parts)
        spots = ((x + dx, y + dy) for dy in (0, -1, 1) for dx in ((2, -1 - length) if dy == 0 else (1, -length, -2)))
        return any(self.write(*spot, *parts, margin=1) for spot in spots)

    def trail(self, start: Spot, end: Spot, style: str) -> None:
        for x, y in _line(start, end):
            if 0 <= y < self.height and 0 <= x < self.width and not self._taken[y][x]:
                self._cells[y][x] = "˙", style

    def axes(self, yaw: float, pitch: float) -> None:
        """Draw them in the bottom left corner, and keep everything else out of it."""
        centre = AXES_WIDTH // 2, self.height - 1 - AXES_HEIGHT // 2
        for name, (x, y, _) in zip("xyz", turn([(1, 0, 0), (0, 1, 0), (0, 0, 1)], yaw, pitch), strict=True):
            tip = centre[0] + round(x * (AXES_WIDTH // 2)), centre[1] - round(y * (AXES_HEIGHT // 2))
            self.write(*tip, (name, "dim italic"))
            self.trail(centre, tip, "dim")
        self.write(*centre, ("+", "dim"))
        for row in self._taken[-AXES_HEIGHT:]:
            row[:AXES_WIDTH] = b"\1" * min(AXES_WIDTH, self.width)

    def rows(self) -> Iterator[list[Cell]]:
        """Each row, as runs of text in one style."""
        for row in self._cells:
            yield [("".join(text for text, _ in run), style) for style, run in groupby(row, lambda cell: cell[1])]


def _line(start: Spot, end: Spot) -> list[Spot]:
    across, down = end[0] - start[0], end[1] - start[1]
    steps = max(abs(across), abs(down))
    return [(start[0] + round(across * n / steps), start[1] + round(down * n / steps)) for n in range(steps)]
