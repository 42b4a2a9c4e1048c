"""`diff`, `contrast`, `profile`, `edit` and `why`, on word vectors and on activations."""

import numpy as np
import pytest
from scipy import sparse, stats
from scipy.spatial.distance import cosine

from engine.core.errors import InputError, NotFoundError, SettingError
from engine.operations.runs.provenance import commands_for
from engine.store.items import RunItem, VectorItem
from engine.store.run import Run
from engine.vectors.occurrences import Occurrences
from engine.vectors.vector_set import VectorSet
from tests import contexts
from tests.coding.data import save_autoencoder
from tests.samples import TOPICS, perform, topic_words

BOATS, FRUITS = topic_words("boat")[:8], topic_words("fruit")[:8]


def open_run(workspace, name):
    return Run(workspace, workspace.item(RunItem, name))


def base_of(run, word):
    return int(run.codes[[run.words.index(word)]].toarray().argmax())


def add_run(workspace, folder, name, words, matrix, **values):
    np.save(folder / f"{name}.npy", matrix)
    (folder / f"{name}.txt").write_text("\n".join(words), encoding="utf-8")
    perform(
        workspace, "vectors import", source=str(folder / f"{name}.npy"), words=str(folder / f"{name}.txt"), name=name
    )
    perform(workspace, "build", vectors=name, kb="graph", name=name, method="kmeans", bases=8, penalty=0.5, **values)


def only(table):
    return [(row["run"], row["base"]) for row in table.rows if row["verdict"] == "only"]


def test_two_dictionaries_of_one_model_share_everything(filled):
    table, summary = perform(filled, "diff", first="clusters", second="greedy")
    assert [row["verdict"] for row in table.rows] == ["shared"] * 16
    assert [row["kept"] for row in summary.rows] == pytest.approx([1, 1])
    assert all(row["label"] in row["match_label"] for row in table.rows)


@pytest.mark.parametrize("removal", ["scattered", "zeroed", "dropped"])
def test_diff_finds_a_topic_that_one_model_lost(filled, tmp_path, removal):
    run, rng = open_run(filled, "clusters"), np.random.default_rng(0)
    words, matrix = np.array(run.words), run.rows.word_vectors @ stats.ortho_group.rvs(24, random_state=0)
    is_boat = np.char.startswith(words, "boat")
    matrix[is_boat] = rng.normal(size=matrix[is_boat].shape) * (removal == "scattered")
    kept = ~is_boat if removal == "dropped" else slice(None)
    add_run(filled, tmp_path, "lost", words[kept], matrix[kept])
    table = perform(filled, "diff", first="clusters", second="lost")[0]
    assert only(table)[0] == ("clusters", base_of(run, "boat1")) == (table.rows[0]["run"], table.rows[0]["base"])
    assert [name for name, _ in only(table)].count("clusters") == 1
    assert "share a seed" in table.notes[-1]


def test_diff_compares_activations_occurrence_by_occurrence(in_context):
    boat = base_of(open_run(in_context, "senses"), "boat1")
    perform(in_context, "edit", run="senses", remove=[boat], name="edited")
    source = in_context.item(VectorItem, "edited")
    rows, topics = np.load(source.folder / "occurrences.npy", mmap_mode="r+"), contexts.invent()[2]
    rows[topics == 1] = rows[np.random.default_rng(0).choice(np.flatnonzero(topics != 1), (topics == 1).sum())]
    rows.flush()
    perform(in_context, "build", vectors="edited", kb="graph", name="edited", method="kmeans", bases=8, penalty=0.3)
    assert only(perform(in_context, "diff", first="senses", second="edited")[0]) == [("senses", boat)]
    across = perform(in_context, "diff", first="senses", second="greedy")[0]
    assert only(across) == []
    assert any("mean vector" in note for note in across.notes)


@pytest.mark.parametrize("name", ["greedy", "senses"])
def test_contrast_finds_the_two_topics_and_nothing_in_a_mixture(in_context, tmp_path, name):
    run = open_run(in_context, name)
    (tmp_path / "boats.txt").write_text("\n".join(["unheard", *BOATS, *map(str.upper, BOATS)]))
    table, shown = perform(
        in_context, "contrast", run=name, words=str(tmp_path / "boats.txt"), against=FRUITS, show="boat20,game20"
    )
    boat, fruit = base_of(run, "boat1"), base_of(run, "fruit1")
    assert {row["base"]: row["difference"] > 0 for row in table.rows if row["p"] < 0.01} == {boat: True, fruit: False}
    assert "unheard" in table.notes[-1]
    assert shown.rows[0][f"base_{boat}"] > 0 == shown.rows[1][f"base_{boat}"]
    mixed = perform(
        in_context, "contrast", run=name, words=BOATS[::2] + FRUITS[::2], against=BOATS[1::2] + FRUITS[1::2]
    )
    assert not any(row["significant"] for row in mixed[0].rows)


def test_contrast_says_what_is_wrong_with_the_sets(filled):
    assert "at least four" in perform(filled, "contrast", run="greedy", words="boat1", against="fruit1")[0].notes[0]
    with pytest.raises(SettingError, match="boat1"):
        perform(filled, "contrast", run="greedy", words="boat1,boat2", against="Boat1")
    with pytest.raises(NotFoundError, match="unheard"):
        perform(filled, "contrast", run="greedy", words="unheard", against="boat1")


def test_a_profile_holds_the_codes(filled):
    run = open_run(filled, "greedy")
    rows = perform(filled, "profile", run="greedy", words=BOATS, bases=range(8))[0].rows
    expected = run.codes[[run.words.index(word) for word in BOATS]].toarray()
    assert [[row[f"base_{base}"] for base in range(8)] for row in rows] == expected.tolist()
    with pytest.raises(NotFoundError, match="No such base"):
        perform(filled, "profile", run="greedy", words=BOATS, bases=[8])


@pytest.mark.parametrize("values", [{}, {"whiten": True, "unit_length": True, "penalty": 0.1}])
def test_edit_changes_only_the_chosen_parts_in_the_original_space(filled, values):
    perform(
        filled,
        "build",
        vectors="words",
        kb="graph",
        name="r",
        **{"method": "gmpo", "bases": 8, "penalty": 0.5} | values,
    )
    run = open_run(filled, "r")
    perform(filled, "edit", run="r", remove="1", scale="2:0.5", name="edited", draws=2)
    item = filled.item(VectorItem, "edited")
    edited, codes = VectorSet(item.folder), run.codes.toarray()
    changed = run.dense(slice(None)) - codes[:, 1:3] * [1, 0.5] @ run.dictionary[1:3]
    assert edited.words == run.words
    assert edited.matrix == pytest.approx(run.transform.undo(changed, run.rows.matrix), abs=1e-4)
    untouched = ~codes[:, 1:3].any(axis=1)
    assert untouched.any() and np.array_equal(edited.matrix[untouched], run.rows.matrix[untouched])
    assert commands_for(filled, item)[0].startswith("sparsekb-tui edit r ")


def test_edit_reports_what_the_saved_vectors_score(filled, tmp_path):
    run, pairs = open_run(filled, "greedy"), tmp_path / "pairs.csv"
    pairs.write_text("".join(f"boat1,{topic}{n},{9 * (topic == 'boat') + n}\n" for topic in TOPICS for n in (2, 3)))
    lists = {"words": BOATS[:5], "against": FRUITS[:5], "targets": BOATS[5:], "other_targets": FRUITS[5:]}
    remove = [base_of(run, "boat1"), base_of(run, "fruit1")]
    table = perform(filled, "edit", run="greedy", remove=remove, name="e", pairs=str(pairs), draws=5, **lists)[0]
    rows = {row["key"]: row for row in table.rows}
    for key in ("weat", "association"):
        assert rows[key]["before"] == pytest.approx(rows[key]["random"], abs=0.05) and rows[key]["before"] > 1.7
        assert rows[key]["after"] < rows[key]["before"]
    assert rows["separability"]["before"] == 1
    for name, column in (("words", "before"), ("e", "after")):
        expected = perform(filled, "similarity", vectors=name, pairs=str(pairs))[0].rows[0]["spearman"]
        assert rows["similarity"][column] == pytest.approx(expected)


def test_edited_activations_keep_their_sentences_and_means(in_context):
    run = open_run(in_context, "senses")
    boat = base_of(run, "boat1")
    perform(in_context, "edit", run="senses", remove=[boat], name="e", draws=2)
    item = in_context.item(VectorItem, "e")
    edited, uses = Occurrences(item.folder), run.row_codes[:, [boat]].toarray()[:, 0] > 0
    assert np.array_equal((edited.matrix != run.rows.matrix).any(axis=1), uses)
    assert (item.facts.rows, edited[5]) == (len(run.rows.matrix), run.rows.contexts[5])
    bank = run.words.index("bank")
    rows = edited.rows_of(np.array([bank]))[0]
    assert VectorSet(item.folder).matrix[bank] == pytest.approx(edited.matrix[rows].mean(axis=0), abs=1e-4)


@pytest.mark.parametrize(
    ("values", "error"),
    [
        ({}, SettingError),
        ({"scale": "1"}, SettingError),
        ({"remove": "1", "scale": "1:2"}, SettingError),
        ({"remove": "8"}, NotFoundError),
        ({"remove": "1", "words": "unheard", "against": "boat1"}, NotFoundError),
    ],
)
def test_a_refused_edit_saves_nothing(filled, values, error):
    with pytest.raises(error):
        perform(filled, "edit", run="greedy", name="e", **values)
    assert [item.name for item in filled.items(VectorItem)] == ["words"]


@pytest.mark.parametrize("name", ["greedy", "senses"])
@pytest.mark.parametrize("second", ["boat2", "Boat2, fruit3 and boat4."])
def test_the_parts_of_why_add_up_to_the_cosine(in_context, name, second):
    run = open_run(in_context, name)
    vectors = dict(zip(run.words, run.rows.word_vectors, strict=True))
    other = vectors.get(second, vectors["boat2"] + vectors["fruit3"] + vectors["boat4"])
    for top in (1, 20):
        rows = perform(in_context, "why", run=name, first="boat1", second=second, top=top)[0].rows
        assert sum(row["contribution"] for row in rows) == pytest.approx(1 - cosine(vectors["boat1"], other), abs=1e-5)
    assert (rows[0]["base"], rows[-1]["base"]) == (base_of(run, "boat1"), None)
    swapped = perform(in_context, "why", run=name, first=second, second="boat1")[0].rows
    assert [row["contribution"] for row in swapped] == pytest.approx([row["contribution"] for row in rows])


def test_why_encodes_new_sentences_with_the_runs_model(filled, tmp_path, tiny_model):
    from engine.models.extra import kept_model
    from engine.models.tap import Tap

    sentences = [" ".join(tokens) for tokens in contexts.invent()[0][:60]]
    (tmp_path / "text.txt").write_text("\n".join(sentences), encoding="utf-8")
    model = str(tiny_model("sentence"))
    perform(filled, "vectors extract", text=str(tmp_path / "text.txt"), model=model, unit="sentence", name="s")
    perform(filled, "build", vectors="s", kb="graph", name="s", method="kmeans", bases=6, nonzeros=2)
    pair = ["the bank of the river", "they went home"]
    rows = perform(filled, "why", run="s", first=pair[0], second=pair[1])[0].rows
    vectors = kept_model(Tap.from_record(filled.item(VectorItem, "s").facts.tap)).sentence_rows(pair)
    assert len(rows) > 1
    assert sum(row["contribution"] for row in rows) == pytest.approx(1 - cosine(*vectors), abs=1e-5)


def test_an_autoencoders_own_scaling_is_undone(in_context, tmp_path):
    senses = open_run(in_context, "senses")
    folder = save_autoencoder(tmp_path / "sae", 3 * senses.dictionary, np.ones(24), normalize_activations="layer_norm")
    perform(in_context, "build", vectors="uses", kb="graph", name="sae", autoencoder=str(folder), check_fit=False)
    run = open_run(in_context, "sae")
    perform(in_context, "edit", run="sae", remove=range(9), name="e", draws=2)
    edited = Occurrences(in_context.item(VectorItem, "e").folder).matrix
    empty = run.transform.undo(np.zeros_like(run.rows.matrix), run.rows.matrix)
    assert edited == pytest.approx(run.rows.matrix - run.coder.reconstruct(run.rows.matrix) + empty, abs=1e-2)


def test_imported_codes_answer_what_they_can(filled, tmp_path):
    run = open_run(filled, "greedy")
    sparse.save_npz(tmp_path / "codes.npz", run.codes)
    (tmp_path / "words.txt").write_text("\n".join(run.words), encoding="utf-8")
    files = {"source": str(tmp_path / "codes.npz"), "words": str(tmp_path / "words.txt")}
    perform(filled, "codes import", kb="graph", name="codes", **files)
    assert only(perform(filled, "diff", first="codes", second="clusters")[0]) == []
    rows = perform(filled, "why", run="codes", first="boat1", second="boat2")[0].rows
    assert (rows[0]["contribution"], rows[-1]["contribution"]) == pytest.approx((1, 0), abs=0.02)
    with pytest.raises(InputError, match="finished codes"):
        perform(filled, "edit", run="codes", remove="1", name="e")
