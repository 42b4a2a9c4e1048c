"""Which rows a run's figures are taken on."""

import json

import numpy as np
import pytest
from safetensors.numpy import save_file
from scipy import sparse

from engine.operations.effects.live_run import LiveRun
from engine.store.items import RunItem
from engine.store.run import Run
from tests import contexts
from tests.coding.data import gaussian, save_autoencoder, unit
from tests.samples import DIMENSIONS, TOPICS, perform, topic_words

SENTENCES, ROWS, _ = contexts.invent()
ATOMS = unit(gaussian(12, DIMENSIONS))


def open_run(workspace, name):
    return Run(workspace, workspace.item(RunItem, name))


def figures(workspace, name):
    """Every table that gives a fit gives the same."""
    [table_1], [scores], [seeds] = (
        perform(workspace, "evaluate", runs=name, table=table)[0].rows for table in ("sparsity", "scores", "seeds")
    )
    for key in ("explained_variance", "nonzeros"):
        assert table_1[key] == scores[key] == seeds[key]
    return {key: table_1[key] or 0 for key in ("explained_variance", "nonzeros", "error", "dead", "dense", "lambda")}


def explained(rows, rebuilt):
    return 1 - ((rows - rebuilt) ** 2).sum() / ((rows - rows.mean(axis=0)) ** 2).sum()


def import_rows(workspace, folder, name, rows, sentences):
    np.save(folder / "rows.npy", rows)
    (folder / "contexts.json").write_text(json.dumps(sentences))
    perform(workspace, "vectors import", source=folder / "rows.npy", contexts=folder / "contexts.json", name=name)


@pytest.mark.parametrize("coder", ["autoencoder", "dictionary"])
def test_rows_that_were_set_aside_change_no_figure(in_context, tmp_path, coder):
    # A huge start token that the first atom rebuilds, and so much padding that the median row is zero.
    padding = [["[PAD]"] * 2 * len(ROWS)]
    rows = np.vstack([np.tile(3_000 * ATOMS[0], (50, 1)), ROWS, np.zeros((len(padding[0]), DIMENSIONS))])
    import_rows(in_context, tmp_path, "padded", rows, [["<s>"] * 25 + ["first"] * 25, *SENTENCES, *padding])
    np.save(tmp_path / "atoms.npy", ATOMS)
    source = save_autoencoder(tmp_path / "sae", ATOMS, np.zeros(DIMENSIONS)) if coder == "autoencoder" else None
    for name in ("uses", "padded"):
        settings = {coder: source or tmp_path / "atoms.npy", "check_fit": False}
        perform(in_context, "build", vectors=name, kb="graph", name=name, **settings)

    def others(name):
        shares = [row["active"] for row in perform(in_context, "evaluate", runs=name, table="overlap")[0].rows]
        edit = perform(in_context, "edit", run=name, remove="1", name=f"{name}-1")[0].rows[-1]["after"]
        return shares, pytest.approx(edit), perform(in_context, "base", run=name, base=0)[1].notes

    assert figures(in_context, "padded") == pytest.approx(figures(in_context, "uses"), rel=0.02)
    assert others("padded") == others("uses")
    if source:
        plain = explained(ROWS, np.maximum(ROWS @ ATOMS.T, 0) @ ATOMS)
        assert figures(in_context, "padded")["explained_variance"] == pytest.approx(plain, abs=1e-4)


def test_imported_codes_are_counted_without_special_tokens(filled, tmp_path):
    sparse.save_npz(tmp_path / "codes.npz", sparse.csr_matrix([[1, 1, 1], [1, 0, 0], [0, 2, 0]]))
    (tmp_path / "contexts.json").write_text(json.dumps([["<s>", "boat1", "boat2"]]))
    files = {"source": tmp_path / "codes.npz", "contexts": tmp_path / "contexts.json"}
    [row] = perform(filled, "codes import", kb="graph", name="codes", **files)[0].rows
    assert (row["nonzeros"], row["dead"]) == (1, 1)


@pytest.mark.parametrize("settings", [{"method": "gmpo"}, {"method": "pursuit"}, {"learn_on": "all"}])
@pytest.mark.parametrize("has_rows_to_spare", [False, True])
def test_fit_is_what_unseen_rows_get(filled, tmp_path, monkeypatch, settings, has_rows_to_spare):
    # Noise has nothing to learn, but 150 atoms learn much of 240 rows by heart.
    noise, unseen = np.split(gaussian(2_240, 64), [240])
    np.save(tmp_path / "noise.npy", noise)
    (tmp_path / "words.txt").write_text("\n".join(word for topic in TOPICS for word in topic_words(topic)[-30:]))
    perform(filled, "vectors import", source=tmp_path / "noise.npy", words=tmp_path / "words.txt", name="noise")
    monkeypatch.setattr("engine.rows.base.TEST_ROWS", 24 if has_rows_to_spare else 2_000)
    perform(filled, "build", vectors="noise", kb="graph", name="run", bases=150, nonzeros=3, **settings)

    run = open_run(filled, "run")
    on_training, on_unseen = (explained(rows, run.coder.reconstruct(rows)) for rows in (noise, unseen))
    assert on_training > on_unseen + 0.3
    assert figures(filled, "run")["explained_variance"] == pytest.approx(on_unseen, abs=0.05)
    assert (run.item.facts.explained_variance is None) == (has_rows_to_spare and "learn_on" in settings)


@pytest.mark.parametrize("kind", ["words", "sentences", "documents"])
def test_copies_of_training_rows_are_not_test_rows(filled, tmp_path, kind):
    noise, words = gaussian(240, 64), [word for topic in TOPICS for word in topic_words(topic)[-30:]]
    if kind == "words":
        np.save(tmp_path / "noise.npy", np.vstack([noise] * 3))
        (tmp_path / "words.txt").write_text("\n".join(word + ending for ending in ("", "s", "y") for word in words))
        perform(filled, "vectors import", source=tmp_path / "noise.npy", words=tmp_path / "words.txt", name="noise")
    else:
        texts = np.reshape(words, (-1, 4 if kind == "sentences" else 240)).tolist()
        import_rows(filled, tmp_path, "noise", np.vstack([noise] * 3), texts * 3)
    perform(filled, "build", vectors="noise", kb="graph", name="run", method="gmpo", bases=120, nonzeros=1)
    run = open_run(filled, "run")
    assert explained(run.transform.apply(noise), run.coder.decode(run.coder.encode(noise))) > 0.2
    assert run.item.facts.explained_variance < 0.1


def test_a_fit_that_cannot_be_measured_is_said_to_be_missing_and_wins_nothing(filled):
    for seed in range(2):
        for name, bases in {"few": 8, "all": 255}.items():
            settings = {"method": "gmpo", "bases": bases, "nonzeros": 1, "seed": seed}
            perform(filled, "build", vectors="words", kb="graph", name=f"{name}-s{seed}", **settings)
    table = perform(filled, "evaluate", runs="few-s0,few-s1,all-s0,all-s1", table="seeds", score="map")[0]
    assert [(row["verdict"], row["explained_variance"] is None) for row in table.rows] == [
        ("top score", False),
        ("behind", True),
    ]
    assert table.notes[-1].endswith("without the test rows: all-s0, all-s1.")


@pytest.mark.parametrize("settings", [{"centre": True}, {"method": "gmpo", "learn_on": "all"}])
def test_word_vectors_of_zeros_change_nothing(filled, tmp_path, settings):
    def outcome(name, kept):
        np.save(tmp_path / "rows.npy", matrix[kept])
        (tmp_path / "words.json").write_text(json.dumps(words[kept].tolist()))
        perform(filled, "vectors import", source=tmp_path / "rows.npy", words=tmp_path / "words.json", name=name)
        perform(filled, "build", vectors=name, kb="graph", name=name, bases=8, penalty=0.5, **settings)
        return perform(filled, "evaluate", runs=name)[0].rows[0] | {"run": "", "notes": ""} | figures(filled, name)

    original = open_run(filled, "greedy")
    words, is_kept = np.array(original.words), np.arange(len(original.words)) % 3 > 0
    matrix = original.rows.matrix * is_kept[:, None]
    assert outcome("with", slice(None)) == pytest.approx(outcome("without", is_kept))


def test_dead_bases_flatter_no_baseline_and_lower_no_match(filled, tmp_path):
    atoms = open_run(filled, "greedy").dictionary
    for name, dead in {"alone": 0, "padded": 24, "twin": 24}.items():
        np.save(tmp_path / "atoms.npy", np.pad(atoms, ((0, dead), (0, 0))))
        perform(filled, "build", vectors="words", kb="graph", name=name, dictionary=tmp_path / "atoms.npy", penalty=0.5)
    [row] = perform(filled, "evaluate", runs="padded,twin", table="stability")[0].rows
    assert (row["mean"], row["matched"]) == pytest.approx((1, 8))
    table = perform(filled, "evaluate", runs="alone,padded", table="baselines")[0]
    scores = {(row["run"], row["codes"]): row["map"] for row in table.rows}
    for codes in ("sparse", "dense"):
        assert scores["padded", codes] == pytest.approx(scores["alone", codes] / 4)
    assert table.notes[-1].endswith("learned from these very rows: alone, padded.")


@pytest.mark.parametrize("bias", [{}, {"b_dec": np.full(DIMENSIONS, 2, np.float32)}])
def test_the_name_of_a_dictionarys_file_changes_nothing(in_context, tmp_path, bias):
    files = [tmp_path / name for name in ("a.safetensors", "b.SAFETENSORS", "c.bin", "d.npy")]
    for file in files:
        save_file({"W_dec": ATOMS, **bias}, file)
    if not bias:
        np.save(files[-1], ATOMS)
    for file in files:
        perform(in_context, "build", vectors="uses", kb="graph", name=file.stem, dictionary=file, nonzeros=3)
    runs = [open_run(in_context, file.stem) for file in files]
    assert all((run.row_codes != runs[0].row_codes).nnz == 0 for run in runs)
    # A bias says that the decoder was made for the rows as they are.
    assert runs[0].transform.unit_length != bool(bias)


def test_a_run_outlives_a_kill_while_its_loss_is_measured(in_context, monkeypatch):
    def killed(*_):
        raise SystemExit

    monkeypatch.setattr("engine.operations.runs.building.add_loss", killed)
    with pytest.raises(SystemExit):
        perform(in_context, "build", vectors="uses", kb="graph", name="kept", bases=9)
    assert len(perform(in_context, "bases", run="kept")[0].rows) == 9


def test_a_run_that_is_relabelled_while_its_loss_is_measured_stays_so(filled, tiny_model, tmp_path, monkeypatch):
    def relabel(*_):
        perform(filled, "relabel", run="new", vocabulary=20)
        return 0.5, "A note."

    (tmp_path / "text.txt").write_text(" ".join(f"boat{number}" for number in range(30)))
    perform(filled, "vectors extract", text=tmp_path / "text.txt", model=tiny_model("gpt2"), name="uses")
    monkeypatch.setattr("engine.operations.runs.loss_recovered._share_and_note", relabel)
    perform(filled, "build", vectors="uses", kb="graph", name="new", bases=9)
    assert len(open_run(filled, "new").vocabulary.rows) == 20


@pytest.mark.parametrize("has_rows_to_spare", [False, True])
def test_the_loss_is_measured_on_sentences_that_were_not_learned(
    filled, tiny_model, tmp_path, monkeypatch, has_rows_to_spare
):
    lines = [f"boat{number} boat{29 - number}" for number in range(30)]
    (tmp_path / "text.txt").write_text("\n".join(lines))
    perform(filled, "vectors extract", text=tmp_path / "text.txt", model=tiny_model("gpt2"), name="uses")
    tested = []
    monkeypatch.setattr("engine.rows.base.TEST_ROWS", 6 if has_rows_to_spare else 2_000)
    monkeypatch.setattr("engine.models.model.Model.loss", lambda _, *given: tested.append(given) or len(tested))
    perform(filled, "build", vectors="uses", kb="graph", name="run", method="gmpo", bases=54, nonzeros=1)

    # The atoms are all the rows that were learned from.
    run, (sentences, steps), coders = open_run(filled, "run"), tested[1], []
    monkeypatch.setattr(LiveRun, "residuals", lambda _, states, coder: coders.append(coder) or states)
    steps(np.array(run.rows.matrix, np.float32))
    is_atom = (run.transform.apply(run.rows.matrix) @ coders[0].dictionary.T).max(axis=1) > 1 - 1e-6
    assert {run.rows.contexts[row].sentence for row in np.flatnonzero(~is_atom)} == set(sentences)
    assert len(sentences) == 3
