import csv
import io
import json
import re
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from engine.core.errors import ConflictError, SettingError
from engine.core.tables import Column, Table
from engine.core.text import printable
from engine.files.table_formats import FORMATS, write_tables
from tests.samples import AWKWARD_WORDS

COLUMNS = [
    Column("word", "Word"),
    Column("score", "Score", "float"),
    Column("words", "Words", "list", bold="linked"),
    Column("linked", "Linked", "list", hidden=True),
]
texts = st.one_of(st.sampled_from(AWKWARD_WORDS), st.text("ab \t\n\x1b\x9b\"',|*_`[]()<>&\\=+-@#$%{}~^", min_size=1))


def table_of(word):
    return Table("key", "Title", COLUMNS, [{"word": word, "score": -1 / 3, "words": ["x", "y"], "linked": ["y"]}])


@given(texts)
def test_json_keeps_every_character_and_digit(word):
    text = FORMATS["json"](table_of(word))
    assert json.loads(text) == table_of(word).rows
    assert text.replace("\n", "").isprintable()


@given(texts)
def test_csv_cells_are_never_formulas_and_numbers_stay_numbers(word):
    _, row = csv.reader(io.StringIO(FORMATS["csv"](table_of(word))))
    assert not row[0].lstrip().startswith(tuple("=+-@"))
    assert printable(word) in (row[0], row[0].removeprefix("'"))
    assert float(row[1]) == -1 / 3


@given(texts)
def test_markdown_renders_a_word_as_its_own_text(word):
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(FORMATS["markdown"](table_of(word)))
    cells = [token.children for token in tokens if token.type == "inline"][-3:]
    assert {child.type for child in cells[0]} <= {"text"}
    assert "".join(child.content for child in cells[0]) == printable(word).strip()
    assert "strong_open" in [child.type for child in cells[2]]


@given(texts)
def test_latex_has_no_live_special_character(word):
    row = FORMATS["latex"](table_of(word)).splitlines()[8]
    cell, score, words = re.split(r"(?<!\\) & ", row)
    assert (score, words) == ("$-$0.333", r"x, \textbf{y} \\")
    assert not set(re.sub(r"\\text\w+\{\w*\}|\\[&%$#_{}]|\{[\[\]*]?\}", "", cell)) & set("\\&%$#_{}~^[]<>|\x1b")


def test_a_file_is_replaced_only_when_asked(tmp_path):
    path = tmp_path / "scores.CSV"
    path.write_text("mine")
    with pytest.raises(ConflictError):
        write_tables([table_of("a")], path, overwrite=False)
    assert path.read_text() == "mine"
    write_tables([table_of("a")], path, overwrite=True)
    assert path.read_text().startswith("word,score")
    assert list(tmp_path.iterdir()) == [path]
    with pytest.raises(SettingError, match=r"\.tex"):
        write_tables([table_of("a")], tmp_path / "scores.xlsx", overwrite=False)


def test_a_percentage_does_not_start_a_latex_comment():
    table = Table("key", "Title", [Column("share", "Share", "float", format=".0%")], [{"share": 0.5}])
    assert r"50\% \\" in FORMATS["latex"](table)


def scores_table():
    columns = [
        Column("run", "Run"),
        Column("lambda", "λ", "float"),
        Column("map", "MAP", "float", is_score=True),
        Column("apl", "APL", "float", format=".1f", lower_is_better=True, is_score=True),
    ]
    rows = [("a_1", 0.9, 0.2, 2.04), ("b", 0.1, 0.3, 2.01), ("[c]", 0.5, None, 3.0), ("paper", 0.5, 0.9, 2.0)]
    records = [dict(zip(("run", "lambda", "map", "apl"), row, strict=True)) for row in rows]
    records[-1]["is_reference"] = True
    return Table("label_scores", "Scores", columns, records, ["50% of ρ ≥ 0."])


def test_booktabs_has_a_label_and_the_best_scores_in_bold():
    text = FORMATS["booktabs"](scores_table())
    assert re.findall(r"\\textbf\{(.*?)\}", text) == ["2.0", "0.300", "2.0"]
    assert re.findall(r"\\(\w+rule|hline|label\S+?\})", text) == [
        "label{tab:label-scores}",
        "toprule",
        "midrule",
        "bottomrule",
    ]


def parts_of(columns, rows, format_name="booktabs"):
    """The cells of each part of a table that has enough scores to be split."""
    scores = [Column(f"{key}{n}", title, "float") for n in range(8) for key, title in (("s", "Score"), ("sd", "±"))]
    records = [dict(zip((column.key for column in columns), row, strict=True)) for row in rows]
    text = FORMATS[format_name](Table("key", "Title", [*columns, *scores], records))
    parts = [re.findall(r"(.*) \\\\$", part, re.M) for part in text.split(r"\begin{tabular}")[1:]]
    assert len(parts) > 1
    return [[line.split(" & ") for line in part] for part in parts]


RUN, BASE = Column("run", "Run"), Column("base", "Base", "int", link="base")
LAYER, CODES = Column("layer", "Layer", "float", format="g"), Column("codes", "Codes")


@pytest.mark.parametrize("format_name", ["latex", "booktabs"])
@pytest.mark.parametrize(
    ("columns", "rows", "names"),
    [
        ([RUN, BASE, CODES], [("a", 1, "x"), ("a", 2, "y")], ["Run", "Base"]),
        ([RUN, BASE], [("a", 1), ("b", 1)], ["Run", "Base"]),
        ([RUN, CODES], [("a", "own"), ("a", "dense")], ["Run", "Codes"]),
        ([RUN, CODES], [("a", "own"), ("b", "dense")], ["Run"]),
        ([LAYER, Column("fit", "Fit", "float"), RUN], [(1, 0.1, "a"), (1, 0.2, "b")], ["Layer", "Run"]),
        ([RUN, BASE], [("paper", None), ("paper", None)], ["Row", "Run", "Base"]),
        ([RUN, CODES, Column("other", "Other")], [("a" * 30, x * 30, y) for x in "xy" for y in "xy"], ["Row", "Run"]),
    ],
)
def test_every_part_of_a_wide_table_names_its_rows(columns, rows, names, format_name):
    parts = parts_of(columns, rows, format_name)
    assert parts[-1][0][: len(names) + 1] == [*names, "Score"]
    for heading, *body in parts:
        assert len({tuple(row[heading.index(name)] for name in names) for row in body}) == len(rows)
    assert [title for part in parts for title in part[0] if title in ("Score", "±")] == ["Score", "±"] * 8


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles(tmp_path):
    columns = [Column("run", "Run"), *(Column(str(place), f"Score {place}", "float") for place in range(20))]
    wide = Table("wide", "Wide", columns, [{"run": "k-means (published)", **{str(place): -0.5 for place in range(20)}}])
    tables = [wide, scores_table(), *(table_of(word) for word in ("\\&%$#_{}~^<>|\x1b", "[b]", "*", "word " * 20))]
    body = "".join(FORMATS[name](table) + r"\clearpage" for name in ("latex", "booktabs") for table in tables)
    (tmp_path / "t.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}\end{{document}}", "utf-8"
    )
    result = subprocess.run(
        ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "t.tex"], cwd=tmp_path, capture_output=True
    )
    assert result.returncode == 0, result.stdout.decode(errors="replace")[-1000:]
    assert b"Overfull" not in result.stdout
