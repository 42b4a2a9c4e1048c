import json

import numpy as np
import pytest
from scipy import sparse

from engine.core.errors import SettingError
from engine.core.tables import Column, mark
from engine.operations.explore.sentences import SENTENCE
from sparsekb_tui.cells import cell, keeping_mark_in_view
from tests.contexts import BANK_TOPICS, SENTENCES_PER_TOPIC
from tests.samples import perform


def tables_of(workspace, command, run="senses", **values):
    return {table.key: table for table in perform(workspace, command, run=run, **values)}


def base_of(workspace, concept, run="senses"):
    return next(row["base"] for row in perform(workspace, "bases", run=run)[0].rows if concept in row["concepts"][:1])


def test_a_base_shows_its_sentences_with_every_word_that_it_fires_on(in_context):
    tables = tables_of(in_context, "base", base=base_of(in_context, "fruit"))
    top, weaker = tables["sentences"].rows, tables["bands"].rows
    strengths = [row["activation"] for row in top + weaker]
    assert len(top) == 20
    assert weaker
    assert strengths == sorted(strengths, reverse=True)
    for row in top:
        assert [text for text, strength in SENTENCE.stretches(row) if strength] == row["sentence"].split()[1:]
        start, end, strength = SENTENCE.highlights(row)[0]
        assert row["sentence"][start:end] == row["word"]
        assert strength == pytest.approx(row["activation"] / strengths[0], abs=0.01)
    words = [row["word"] for row in tables["words"].rows]
    assert len(set(words)) == len(words)


def test_a_words_uses_are_grouped_by_sense(in_context):
    tables = tables_of(in_context, "word", word="Bank")
    senses = {row["sense"]: row for row in tables["senses"].rows}
    assert {row["concepts"][0]: row["uses"] for row in senses.values()} == dict.fromkeys(
        BANK_TOPICS, SENTENCES_PER_TOPIC
    )
    assert {row["sense"] for row in tables["uses"].rows} == {1, 2}
    assert all(senses[row["sense"]]["concepts"][0] in row["sentence"] for row in tables["uses"].rows)
    assert len(tables_of(in_context, "word", word="the")["senses"].rows) == 1


def test_reading_with_static_vectors_uses_each_words_own_code(filled):
    tables = tables_of(filled, "read", "clusters", sentence="Boat1, unheard-of fruit2!")
    for position, word in ((0, "boat1"), (2, "fruit2")):
        own = tables_of(filled, "word", "clusters", word=word)["bases"].rows
        rows = [row for row in tables["bases"].rows if row["position"] == position]
        assert [(row["base"], row["activation"]) for row in rows] == [(row["base"], row["coefficient"]) for row in own]
    assert [bool(row["labels"]) for row in tables["words"].rows] == [True, False, True]
    assert "No vector for: unheard-of." in tables["bases"].notes
    with pytest.raises(SettingError, match="no word"):
        tables_of(filled, "read", "clusters", sentence="?! [SEP] <|endoftext|>")


def test_an_export_can_be_imported_as_the_same_run(in_context, tmp_path):
    perform(in_context, "export", run="senses", folder=str(tmp_path))
    codes, contexts = tmp_path / "occurrence-codes.npz", tmp_path / "occurrences.jsonl"
    assert sparse.load_npz(codes).shape[0] == sum(len(json.loads(line)["spans"]) for line in contexts.open())
    np.save(tmp_path / "dense.npy", sparse.load_npz(codes).toarray())
    for name, source in (("sparse", codes), ("dense", tmp_path / "dense.npy")):
        perform(in_context, "codes import", source=str(source), contexts=str(contexts), kb="graph", name=name)
        for key in ("sentences", "bands"):
            assert tables_of(in_context, "base", name, base=3)[key] == tables_of(in_context, "base", base=3)[key]
    perform(in_context, "export", run="clusters", folder=str(tmp_path), overwrite=True)
    assert not codes.exists()


@pytest.mark.parametrize("filler", ["ab ", "漢字", "[/b]\x1b"])
@pytest.mark.parametrize(("before", "after"), [(0, 50), (50, 0), (50, 50), (1, 1)])
def test_a_narrow_cell_keeps_the_marked_word_in_view(filler, before, after):
    column, start = Column("text", "", marks="marks"), len(filler) * before
    row = {"text": f"{filler * before}bank{filler * after}", "marks": [mark(start, start + 4, 1)]}
    text = keeping_mark_in_view(cell(column, row, {}), column, row, 30)
    text.truncate(30, overflow="ellipsis")
    assert [text.plain[span.start : span.end] for span in text.spans if span.style] == ["bank"]
