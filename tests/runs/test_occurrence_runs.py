import json

import numpy as np
import pytest
from scipy import sparse

from engine.coding.examples import BANDS, TOP_ROWS, Examples
from engine.core.errors import InputError
from engine.rows.base import POOLED_PER_WORD
from engine.rows.pooling import one_word_bases
from engine.store.items import RunItem, VectorItem
from engine.store.run import Run
from engine.vectors.occurrences import Occurrences
from engine.vectors.vector_set import VectorSet
from tests import contexts
from tests.samples import TOPICS, perform

SENTENCES, ROWS, ROW_TOPICS = contexts.invent()
TOKENS = np.array([token.lower() for sentence in SENTENCES for token in sentence])


def open_run(workspace, name="senses"):
    return Run(workspace, workspace.item(RunItem, name))


def import_rows(workspace, folder, rows, sentences):
    np.save(folder / "x.npy", rows)
    (folder / "x.json").write_text(json.dumps(sentences))
    return perform(workspace, "vectors import", source=str(folder / "x.npy"), contexts=str(folder / "x.json"), name="x")


def test_every_row_is_kept_and_a_word_has_the_mean_of_its_own(in_context):
    run = open_run(in_context)
    np.testing.assert_array_equal(run.rows.matrix, ROWS)
    assert run.words[:2] == ["The", "bank"]
    assert [run.rows.contexts[row].spelling.lower() for row in range(len(ROWS))] == TOKENS.tolist()
    means = [ROWS[word.lower() == TOKENS].mean(axis=0) for word in run.words]
    np.testing.assert_allclose(run.rows.word_vectors, means, atol=1e-4)


def test_a_words_code_is_its_highest_over_a_bounded_sample(in_context):
    run = open_run(in_context)
    codes, words = run.coder.encode(ROWS).toarray(), np.arange(len(run.words))
    np.testing.assert_allclose(run.row_codes.toarray(), codes, atol=1e-5)
    samples = [run.rows.of_words(words[[word]], POOLED_PER_WORD)[0] for word in words]
    assert max(map(len, samples)) == POOLED_PER_WORD
    assert all(set(TOKENS[rows]) == {word.lower()} for rows, word in zip(samples, run.words, strict=True))
    expected = np.array([codes[rows].max(axis=0) for rows in samples])
    np.testing.assert_allclose(run.codes.toarray(), expected, atol=1e-5)
    again = run.rows.pool(words[::-3], lambda rows: run.coder.encode(ROWS[rows]))
    np.testing.assert_allclose(again.toarray(), expected[::-3], atol=1e-3)


def test_bases_find_the_topics_on_centred_rows_of_length_one(in_context):
    labels = {row["concepts"][0] for row in perform(in_context, "bases", run="senses")[0].rows if row["concepts"]}
    assert labels >= set(TOPICS)
    transform = open_run(in_context).transform
    assert transform.unit_length
    assert transform.mean.mean() == pytest.approx(2, abs=0.3)


def test_examples_are_the_strongest_rows_and_some_of_each_band(in_context):
    run = open_run(in_context)
    examples = Examples.load(run.item.folder)
    for base, values in enumerate(run.row_codes.toarray().T):
        np.testing.assert_array_equal(examples.top_values[base], np.sort(values)[::-1][:TOP_ROWS])
        bands = np.where(values > 0, (BANDS * (1 - values / values.max())).astype(int).clip(max=BANDS - 1), -1)
        for band, rows in enumerate(examples.band_rows[base]):
            assert examples.band_counts[base, band] == (bands == band).sum()
            assert bands[rows[rows >= 0]].tolist() == [band] * min(len(rows), (bands == band).sum())


def test_repeating_occurrences_makes_no_label_more_significant(in_context, tmp_path):
    is_rare = ~np.isin(TOKENS, ["the", "bank"])
    codes, words = open_run(in_context).row_codes[is_rare], TOKENS[is_rare].tolist()

    def p_values(times):
        sparse.save_npz(tmp_path / "codes.npz", sparse.vstack([codes] * times))
        (tmp_path / "c.json").write_text(json.dumps([words] * times))
        files = {"source": str(tmp_path / "codes.npz"), "contexts": str(tmp_path / "c.json")}
        perform(in_context, "codes import", kb="graph", name=f"x{times}", **files)
        return [(row["concepts"], row["p"]) for row in perform(in_context, "bases", run=f"x{times}")[0].rows]

    assert p_values(1) == p_values(3)


def test_special_tokens_and_huge_rows_shape_nothing(workspace, tmp_path):
    rows = np.ones((8, 4), np.float16)
    rows[1] = 3_000
    table = import_rows(workspace, tmp_path, rows, [["[CLS]", "It", "it", "[SEP]"], ["<s>", "Ġfish", "ing", "Ġit"]])[0]
    assert (table.rows[0]["rows"], table.rows[0]["words"]) == (8, 2)
    occurrences = Occurrences(workspace.item(VectorItem, "x").folder)
    assert np.flatnonzero(occurrences.belongs_to_a_word()).tolist() == [2, 5, 6, 7]
    assert (occurrences[6].sentence, occurrences[6].spelling) == ("<s> fishing it", "ing")
    assert "Set aside 4 rows" in table.notes[0]


@pytest.mark.parametrize(
    ("rows", "message"),
    [(np.ones((3, 4)), "3 rows, but the contexts describe 2"), ([[1, 1], [1, np.nan]], "Row 2, of “b”")],
)
def test_bad_activations_are_refused(workspace, tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        import_rows(workspace, tmp_path, rows, [["a", "b"]])
    assert not workspace.everything(drafts=True)


def test_a_base_of_one_frequent_word_is_counted_as_such(in_context):
    run = open_run(in_context)
    the = run.codes[[0]].toarray().argmax()
    assert np.flatnonzero(one_word_bases(run.rows.contexts, run.row_codes, len(ROWS))).tolist() == [the]


def test_scores_paths_and_the_report_work_on_occurrences(in_context, tmp_path):
    assert perform(in_context, "coherence", run="senses")[0].rows
    tables = {table.key: table for table in perform(in_context, "evaluate", runs="senses", table="all")}
    assert tables["sparsity"].rows[0]["nonzeros"] == pytest.approx(open_run(in_context).row_codes.nnz / len(ROWS))
    assert tables["scores"].rows[0]["heldout_map"] > 0.3
    perform(in_context, "report", runs="senses", file=str(tmp_path / "report.html"))
    assert "fruit" in (tmp_path / "report.html").read_text("utf-8")


def test_a_word_is_the_same_whatever_is_written_round_it(workspace, tmp_path):
    import_rows(workspace, tmp_path, np.ones((6, 2)), [["Bank,", "(bank)", "bank", "c++", "U.S.", "\ud83d"]])
    assert VectorSet(workspace.item(VectorItem, "x").folder).words == ["bank", "c++", "U.S.", "?"]


def test_a_base_that_is_never_active_has_a_page(in_context, tmp_path):
    contexts.write_files(tmp_path)
    np.save(tmp_path / "codes.npy", np.eye(10)[ROW_TOPICS + 1] * (TOKENS != "bank")[:, None])
    files = {"source": str(tmp_path / "codes.npy"), "contexts": str(tmp_path / "contexts.jsonl")}
    perform(in_context, "codes import", kb="graph", name="x", **files)
    assert "Active on 0 of" in perform(in_context, "base", run="x", base=9)[1].notes[0]
    assert "Left out 80 uses" in perform(in_context, "word", run="x", word="bank")[1].notes[0]


def test_imported_codes_take_the_users_word_on_the_columns_of_their_contexts(filled, tmp_path):
    np.save(tmp_path / "codes.npy", np.eye(30)[:, :5])
    (tmp_path / "uses.tsv").write_text("".join(f"the boat{number} sank\t1\n" for number in range(30)))
    settings = {"source": tmp_path / "codes.npy", "contexts": tmp_path / "uses.tsv", "kb": "graph", "name": "x"}
    with pytest.raises(InputError, match="no header"):
        perform(filled, "codes import", **settings)
    perform(filled, "codes import", columns="sentence,position", **settings)
    assert open_run(filled, "x").words == [f"boat{number}" for number in range(30)]
