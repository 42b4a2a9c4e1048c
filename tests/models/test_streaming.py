"""A text that is streamed must give what it gives when every dense row is stored first."""

import numpy as np
import pytest

from engine.coding.autoencoders.autoencoder import Autoencoder
from engine.coding.examples import Examples
from engine.coding.transform import Transform
from engine.core.errors import InputError, SettingError, UserError
from engine.files import array_files
from engine.operations.runs.provenance import provenance
from engine.operations.texts import extracting, model_pass, streaming
from engine.store.items import RunItem, VectorItem
from engine.store.partial_arrays import PartialArrays
from engine.store.run import Run
from engine.vectors import row_choice
from tests import contexts
from tests.coding.data import save_autoencoder
from tests.models.tiny import WIDTH, save_encoder
from tests.samples import perform

Model = pytest.importorskip("engine.models.model").Model

LINES = [" ".join(tokens) for tokens in contexts.invent()[0][:60]]
OWN = {"layers": "1", "bases": 8, "nonzeros": 2}


@pytest.fixture
def from_text(filled, tmp_path, tiny_model, monkeypatch):
    (tmp_path / "long.txt").write_text("\n".join(LINES))
    monkeypatch.setattr(row_choice, "SAMPLE_ROWS", 300)
    monkeypatch.setattr(row_choice, "ROWS_PER_WORD", 3)
    monkeypatch.setattr(model_pass, "CHUNK_CHARACTERS", 400)

    def build(name, is_long=True, promotes=False, **values):
        monkeypatch.setattr(extracting, "WHOLE_BYTES", 0 if is_long else 1e9)
        source = {} if "vectors" in values else {"text": str(tmp_path / "long.txt"), "model": str(tiny_model("gpt2"))}
        perform(filled, "build", kb="graph", name=name, promotes=promotes, **source | values)
        return Run(filled, filled.item(RunItem, name))

    return build


@pytest.fixture
def autoencoder(tmp_path):
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(WIDTH, WIDTH)))[0]
    return {"autoencoder": str(save_autoencoder(tmp_path / "sae", np.vstack([turn, -turn]), np.zeros(WIDTH)))}


def assert_same_codes(codes, others):
    np.testing.assert_allclose(codes.toarray(), others.toarray(), atol=1e-5)


def test_an_autoencoder_gives_the_codes_examples_and_counts_of_stored_rows(from_text, autoencoder, filled):
    whole, streamed = from_text("whole", is_long=False, **autoencoder), from_text("streamed", **autoencoder)
    assert_same_codes(streamed.row_codes, whole.row_codes)
    for fact in ("rows", "words", "dead", "dense", "nonzeros"):
        assert getattr(streamed.item.facts, fact) == getattr(whole.item.facts, fact)
    assert streamed.words == whole.words
    examples = [Examples.load(run.item.folder) for run in (whole, streamed)]
    np.testing.assert_allclose(examples[0].top_values, examples[1].top_values, atol=1e-5)

    rows, counts = streamed.rows, streamed.rows.contexts.counts
    kept = np.union1d(rows.sampled, rows.of_words(rows.usable_words)[0])
    assert whole.rows.is_whole and len(kept) < 0.7 * len(rows.usable)
    assert (counts >= whole.rows.contexts.counts.clip(max=3)).all()
    np.testing.assert_allclose(rows.matrix[kept], whole.rows.matrix[kept], rtol=1e-3, atol=1e-5)
    with pytest.raises(InputError, match="only a sample"):
        rows.matrix[np.setdiff1d(rows.usable, kept)[:1]]
    # Random directions can be pooled over the kept rows alone, so the bases must be too.
    highest = [whole.row_codes[rows.of_words(np.array([word]))[0]].toarray().max(axis=0) for word in rows.usable_words]
    np.testing.assert_allclose(streamed.codes.toarray(), highest, atol=1e-5)
    assert not list((filled.folder / "extracting").iterdir())


def test_our_own_dictionary_codes_every_row_and_every_question_works(from_text, extract, filled, tmp_path):
    run = from_text("r", promotes=None, **OWN)
    [stored] = extract(LINES, "gpt2", layers="1", unit="piece", per_word=0)
    assert_same_codes(run.row_codes, run.coder.encode(stored.matrix))
    assert 0 < run.item.facts.explained_variance < 1 and run.item.facts.loss_recovered is not None
    assert any(row["rule"] for row in perform(filled, "bases", run="r")[0].rows)
    read = perform(filled, "read", run="r", sentence=LINES[-1])[0].rows
    last = run.row_codes[run.rows.contexts.rows_beside(len(stored) - 1, 99)]
    assert sum(row["activation"] for row in read) == pytest.approx(last.sum(), rel=1e-4)
    word = LINES[0].split()[1]
    for command, values in {
        "word": {"run": "r", "word": word},
        "why": {"run": "r", "first": word, "second": "bank"},
        "steer": {"run": "r", "prompt": "the", "bases": "1"},
        "attribute": {"run": "r", "prompt": LINES[0], "target": " bank"},
        "evaluate": {"runs": "r", "table": "all"},
        "report": {"runs": "r", "file": str(tmp_path / "r.html")},
        "export": {"run": "r", "folder": str(tmp_path / "out")},
        "relabel": {"run": "r", "seed": 1},
    }.items():
        assert perform(filled, command, **values)[0].rows, command
    with pytest.raises(InputError, match="only a sample"):
        perform(filled, "edit", run="r", remove="1", name="edited")

    other = from_text("other", vectors="r", bases=6, nonzeros=2, seed=1)
    assert_same_codes(other.row_codes, other.coder.encode(stored.matrix))
    assert perform(filled, "diff", first="r", second="other")[0].rows
    # One command makes both, so the model need not read the text twice.
    assert [each["commands"] for each in provenance(filled, [run.item]) if each["kind"] == "vectors"] == [[]]
    assert any("--sample" in each["commands"][0] for each in provenance(filled, [other.item]))


@pytest.mark.parametrize("victim", ["model", "labels"])
def test_a_killed_build_runs_the_model_only_where_it_had_not(from_text, filled, monkeypatch, victim):
    rows, read = Model.rows, []

    def counted(model, chunk, *others):
        read.append(len(chunk))
        if read[last_call:]:
            raise KeyboardInterrupt
        return rows(model, chunk, *others)

    monkeypatch.setattr(Model, "rows", counted)
    last_call = 99
    calm = from_text("calm", **OWN)
    all_chunks, read[:] = read.copy(), []
    with monkeypatch.context() as patch, pytest.raises((KeyboardInterrupt, ZeroDivisionError)):
        last_call = len(all_chunks) - 2 if victim == "model" else 99
        patch.setattr("engine.operations.runs.building.label_run", lambda *_: 1 / 0)
        from_text("r", **OWN)
    assert "r" not in [item.name for item in filled.everything(drafts=True)]
    last_call, read[:] = 99, []
    assert (from_text("r", **OWN).row_codes != calm.row_codes).nnz == 0
    assert read == (all_chunks[-2:] if victim == "model" else [])


def test_other_atoms_do_not_resume_the_codes_of_the_first(from_text, extract, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("engine.operations.runs.building.label_run", lambda *_: 1 / 0)
        from_text("r", **OWN)
    run, [stored] = from_text("r", **OWN, seed=1), extract(LINES, "gpt2", layers="1", unit="piece", per_word=0)
    assert_same_codes(run.row_codes, run.coder.encode(stored.matrix))


def test_what_was_written_after_the_last_record_is_dropped(tmp_path):
    partial = PartialArrays(tmp_path, "x", 1)
    partial.append({"a.npy": np.ones((2, 3))}, 2)
    record = (partial.folder / "state.json").read_text()
    partial.append({"a.npy": np.full((5, 3), 9.0)}, 7)
    (partial.folder / "state.json").write_text(record)
    PartialArrays(tmp_path, "x", 1).append({"a.npy": np.zeros((1, 3))}, 3)
    assert np.load(partial.folder / "a.npy").tolist() == [[1] * 3, [1] * 3, [0] * 3]


def test_codes_that_cannot_be_stored_are_refused_before_the_text_is_read(from_text, autoencoder, monkeypatch):
    stages, run_model = [], streaming.run_model
    monkeypatch.setattr(streaming, "run_model", lambda *given: (stages.append(given[-1].name), run_model(*given)))
    monkeypatch.setattr(array_files.shutil, "disk_usage", lambda _: type("Usage", (), {"free": 30_000}))
    with pytest.raises(UserError, match="disk space"):
        from_text("r", **autoencoder)
    assert stages == ["Running the model on a sample"]


def test_a_text_needs_no_other_setting_than_its_model(from_text, filled, tiny_model, tmp_path):
    assert from_text("pieces", is_long=False, limit=20).item.facts.unit == "piece"
    assert filled.item(VectorItem, "pieces").facts.sentences == 20
    encoder = save_encoder(tmp_path / "encoder", tiny_model("bert"))
    assert from_text("texts", model=str(encoder)).item.facts.rows == len(LINES)
    with pytest.raises(SettingError, match="only with “text”"):
        from_text("r", vectors="pieces", layers="1")


@pytest.mark.parametrize("top_k", [0, 5])
def test_encoding_through_pytorch_gives_the_same_codes(top_k, monkeypatch):
    monkeypatch.setattr("engine.coding.autoencoders.on_device._VALUES", 1_000)
    random = np.random.default_rng(0)
    weights, rows = random.standard_normal((2, 90, 12), np.float32)
    bias, threshold = random.random((2, 90), np.float32) * 4
    coder = Autoencoder(weights, Transform(rows[0], centres_rows=True), weights, -bias, threshold, top_k)
    # With its number, the processor is taken as any other device is.
    moved = coder.on("cpu:0")
    assert type(moved) is not Autoencoder
    assert_same_codes(moved.encode(rows), coder.encode(rows))
    assert moved.encode(rows).nnz == coder.encode(rows).nnz > 100
