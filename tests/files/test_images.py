from dataclasses import replace
from xml.etree import ElementTree

import pytest

from engine.core.errors import SettingError
from engine.core.plots import plots
from engine.core.tables import Chart, Column, Table
from engine.files.table_formats import write_tables

NAMES = ["$x^$", "_<b>", "漢字"]
COLUMNS = [Column("name", "Name"), *(Column(key, key.upper(), "float") for key in ("x", "y", "z", "low", "high"))]
ROWS = [
    {"name": name, "x": x, "y": 0.1 * x + place, "z": 1.0, "low": place - 0.5, "high": place + 0.9}
    for place, name in enumerate(NAMES)
    for x in (2, 1)
]
CHARTS = [
    Chart("lines", "x", ["y", "z"], "name", cross="z"),
    Chart("points", "x", ["y"], "name", "low", "high"),
    Chart("histograms", "x", ["y", "z"], "name"),
    Chart("bars", "name", ["y", "z"], low="low", high="high"),
    Chart("grid", "name", ["y", "low"]),
    Chart("space", "name", ["x", "y", "z"], "name"),
]


def table(chart):
    return Table(chart.kind if chart else "plain", "Title", COLUMNS, ROWS, chart=chart)


def texts(path):
    return {"".join(each.itertext()).strip() for each in ElementTree.parse(path).iterfind(".//{*}text")}


@pytest.mark.parametrize("chart", CHARTS, ids=lambda chart: chart.kind)
def test_every_kind_of_chart_shows_names_as_text(tmp_path, chart):
    write_tables([Table.from_record(table(chart).record())], tmp_path / "plot.svg", overwrite=False)
    assert set(NAMES) <= texts(tmp_path / "plot.svg")


def test_curves_run_from_left_to_right_with_their_intervals():
    [plot] = plots(table(CHARTS[1]))
    assert [curve.name for curve in plot.curves] == NAMES
    assert (plot.curves[0].x, plot.curves[0].y) == ([1, 2], [0.1, 0.2])
    assert plot.curves[0].intervals == [(1, -0.5, 0.9), (2, -0.5, 0.9)]


def test_the_ending_chooses_the_format_and_pdf_holds_several(tmp_path):
    write_tables([table(None), table(CHARTS[1])], tmp_path / "plot.PNG", overwrite=False)
    assert (tmp_path / "plot.PNG").read_bytes().startswith(b"\x89PNG")
    both = [table(CHARTS[1]), table(CHARTS[3])]
    write_tables(both, tmp_path / "plot.pdf", overwrite=False)
    content = (tmp_path / "plot.pdf").read_bytes()
    assert b"/Count 2" in content
    assert b"/Type3" not in content
    with pytest.raises(SettingError, match="points, bars"):
        write_tables(both, tmp_path / "plot.svg", overwrite=False)


def test_a_table_without_a_chart_gets_bars_of_its_scores_or_is_refused(tmp_path):
    with pytest.raises(SettingError, match="Nothing to draw"):
        write_tables([table(None)], tmp_path / "plot.svg", overwrite=False)
    scored = replace(table(None), columns=[COLUMNS[0], replace(COLUMNS[2], is_score=True)])
    write_tables([scored], tmp_path / "plot.svg", overwrite=False)
    assert {"Y", *NAMES} <= texts(tmp_path / "plot.svg")
