"""New rows for a set that the user's own pipeline made."""

import json

import numpy as np
import pytest

from engine.core.arrays import unit_rows
from engine.core.errors import InputError
from engine.core.progress import Progress
from engine.rows.source_model import source_model
from engine.store.items import RunItem, VectorItem
from engine.store.run import Run, rows_of
from engine.vectors.passages import whole_words
from tests.models.tiny import DEPTH, Plain, encode, retrain, save_encoder
from tests.samples import perform


@pytest.fixture
def imported(filled, tmp_path):
    def run(rows, records, model, layers):
        np.save(tmp_path / "rows.npy", rows)
        (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, records)))
        files = {"source": str(tmp_path / "rows.npy"), "contexts": str(tmp_path / "rows.jsonl"), "model": str(model)}
        perform(filled, "vectors import", name="x", layers=str(layers), **files)
        return filled.item(VectorItem, "x")

    return run


def word_rows(plain, lines, layer, pool=lambda states: states.mean(axis=0)):
    rows, records = [], []
    for context in map(whole_words, lines):
        states, offsets = plain.states(context.sentence, [layer])
        rows += [pool(states[[a < end and b > start for a, b in offsets]]) for start, end in context.spans]
        records.append({"sentence": context.sentence, "spans": context.spans})
    return np.array(rows), records


@pytest.mark.parametrize("way", ["unit length", "first state", "encoder"])
def test_reading_an_imported_sentence_gives_its_stored_code(imported, build, filled, lines, tiny_model, tmp_path, way):
    folder = tiny_model("bert")
    if way == "encoder":
        rows = encode(folder := save_encoder(tmp_path / "encoder", folder, modules=("Dense",), prompt="the "), lines)
    else:
        plain = Plain(folder)
        states = [plain.states(line, [DEPTH])[0] for line in lines]
        rows = np.array([each[0] if way == "first state" else unit_rows(each.mean(axis=0)) for each in states])
    imported(rows, [{"sentence": line} for line in lines], folder, DEPTH)
    build()
    for line, stored in zip(lines[::5], Run(filled, filled.item(RunItem, "x")).row_codes.toarray()[::5], strict=True):
        code = np.zeros(6)
        for row in perform(filled, "read", run="x", sentence=line)[0].rows:
            code[row["base"]] = row["activation"]
        np.testing.assert_allclose(code, stored, atol=2e-3)


@pytest.mark.parametrize("way", ["half precision", "unit length", "last piece", "no start token"])
def test_words_are_made_as_the_imported_ones_were(imported, lines, tiny_model, way):
    plain = Plain(tiny_model("gpt2"))
    plain.start = [] if way == "no start token" else plain.start
    rows, records = word_rows(plain, lines[:8], 2, *[lambda states: states[-1]] * (way == "last piece"))
    rows = unit_rows(rows) if way == "unit length" else rows
    vectors = imported(rows.astype(np.float16) if way == "half precision" else rows, records, tiny_model("gpt2"), 2)
    np.testing.assert_allclose(
        source_model(rows_of(vectors), Progress()).rows(list(map(whole_words, lines[:8]))), rows, atol=2e-5
    )


def test_imported_tokens_may_include_the_special_ones(imported, lines, tiny_model):
    plain, lines = Plain(tiny_model("bert")), ["the bank of the river", "They sold the boats to the owner"]
    rows = np.vstack([plain.states(line, [2])[0] for line in lines])
    records = [{"tokens": plain.tokenizer(line).tokens()} for line in lines]
    made = source_model(rows_of(imported(rows, records, tiny_model("bert"), 2)), Progress()).rows(
        [whole_words(lines[0])]
    )
    np.testing.assert_allclose(made, rows[1:6], atol=2e-5)


def test_a_wrong_layer_or_model_is_refused_with_its_cause(imported, lines, own_model):
    vectors = imported(*word_rows(Plain(own_model), lines[:8], 1), own_model, 2)
    with pytest.raises(InputError, match=r"Wrong layer.*those of layer 1"):
        source_model(rows_of(vectors), Progress())
    retrain(own_model)
    with pytest.raises(InputError, match="Wrong model"):
        source_model(rows_of(vectors), Progress())
