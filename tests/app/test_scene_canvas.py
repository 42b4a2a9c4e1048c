from itertools import product

from rich.cells import cell_len

from sparsekb_tui.widgets.scene_canvas import AXES_HEIGHT, AXES_WIDTH, Canvas


def lines(canvas):
    return ["".join(text for text, _ in row) for row in canvas.rows()]


def test_labels_keep_off_the_axes_and_each_other_and_trails_keep_off_both():
    canvas, alone = Canvas(40, 9), Canvas(40, 9)
    for each in (canvas, alone):
        each.axes(0.5, 0.3)
    written = sum(canvas.label(x, y, ("漢字", ""), (" 5°", "dim")) for x, y in product(range(0, 40, 3), range(9)))
    for y in range(9):
        canvas.trail((-5, y), (45, y), "")
    assert "".join(lines(canvas)).count("漢字 5°") == written > 20
    assert {cell_len(line) for line in lines(canvas)} == {40}
    corner, expected = ([line[:AXES_WIDTH] for line in lines(each)[-AXES_HEIGHT:]] for each in (canvas, alone))
    assert corner == expected
    assert set("xyz") <= set("".join(corner))
