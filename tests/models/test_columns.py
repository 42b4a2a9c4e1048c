"""A table's other columns stay with the rows of its texts."""

import json

import pytest

from engine.operations.texts import extracting
from engine.store.items import VectorItem
from engine.vectors import passages
from engine.vectors.occurrences import Occurrences
from engine.vectors.text_columns import TextColumns
from tests.samples import perform

# The blank text has no row, and the long one is cut in two.
TEXTS = ["the bank", "", "the river", "the", "the boat is on the river by the bank", "the bank", "past the limit"]


@pytest.mark.parametrize(("unit", "ending"), [("sentence", "csv"), ("word", "jsonl"), ("piece", "csv")])
def test_every_row_keeps_its_cells_through_skips_a_limit_and_a_restart(
    workspace, tmp_path, tiny_model, monkeypatch, unit, ending
):
    records = [{"line": f"n{n}", "text": text, "stars": n * 1.0 if n else None} for n, text in enumerate(TEXTS)]
    lines = [",line,text,stars", *(f"{n},n{n},{text},{n or ''}" for n, text in enumerate(TEXTS))]
    (path := tmp_path / f"t.{ending}").write_text("\n".join(lines if ending == "csv" else map(json.dumps, records)))
    values = {"text": str(path), "model": str(tiny_model("bert")), "unit": unit, "limit": 6, "per_word": 2, "name": "x"}
    monkeypatch.setattr(passages, "MAX_PASSAGE", 20)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(extracting, "finish_occurrences", lambda *_: 1 / 0)
        perform(workspace, "vectors extract", **values)
    assert (
        "Kept the columns “line”, “stars” with the texts." in perform(workspace, "vectors extract", **values)[0].notes
    )
    folder = workspace.item(VectorItem, "x").folder
    rows, columns = Occurrences(folder), TextColumns(folder)
    (line, stars), texts = columns.all, columns.texts_of(range(len(rows)))
    numbers = [int(line.values[cell][1:]) for cell in line.cells]
    assert numbers == sorted(set(numbers)) and {2, 4} <= set(numbers) <= {0, 2, 3, 4, 5}
    assert all(rows[row].sentence in TEXTS[numbers[text]] for row, text in enumerate(texts))
    assert [[*stars.values, "0"][cell] for cell in stars.cells] == list(map(str, numbers))
