import json
import shutil
import zipfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from engine.coding.autoencoders import autoencoder
from engine.coding.autoencoders.checkpoint import load_checkpoint
from engine.coding.autoencoders.matching import check_fit, check_width
from engine.coding.coder import load_coder
from engine.coding.dictionary_file import load_dictionary
from engine.coding.transform import Transform
from engine.core.errors import InputError, NotFoundError, UserError
from engine.core.progress import Progress
from engine.files import source, tensor_files
from tests.coding.data import gaussian, save_autoencoder, unit

STORED = Path(__file__).parent / "checkpoints"
NAMES = sorted(folder.name for folder in STORED.iterdir())


def load(path):
    return load_checkpoint(str(path), Progress())


def assert_gives_the_librarys_answers(coder, folder):
    rows, codes, rebuilt = np.split(np.load(folder / "answers.npy"), [6, 26], axis=1)
    ours = coder.encode(rows)
    assert 0 < ours.nnz == np.count_nonzero(codes) < codes.size and ours.has_canonical_format
    assert ours.toarray() == pytest.approx(codes, abs=1e-4)
    assert coder.reconstruct(rows) == pytest.approx(rebuilt, abs=1e-3)


def altered(tmp_path, name, **changes):
    folder = shutil.copytree(STORED / name, tmp_path / name)
    (folder / "cfg.json").write_text(json.dumps(json.loads((folder / "cfg.json").read_text()) | changes))
    return folder


@pytest.mark.parametrize("strip", [4096, 7, 2])
@pytest.mark.parametrize("name", NAMES)
def test_codes_and_reconstructions_are_the_librarys_own_after_saving(name, strip, tmp_path, monkeypatch):
    monkeypatch.setattr(autoencoder, "_STRIP", strip)
    coder = load(STORED / name).coder
    coder.save(tmp_path)
    coder.transform.save(tmp_path)
    coder = load_coder("autoencoder", tmp_path, coder.dictionary, Transform.load(tmp_path), None)
    assert_gives_the_librarys_answers(coder, STORED / name)


@pytest.mark.parametrize(("top_k", "level", "is_screened"), [(10, 0, True), (0, 3.5, True), (0, 0, False)])
def test_a_wide_autoencoder_gives_the_plain_formula_when_it_screens(top_k, level, is_screened):
    weights, bias = unit(gaussian(4100, 50)) * np.exp(gaussian(4100, 1, seed=1) / 4), gaussian(1, 4100, seed=2)[0] / 3
    rows, threshold = gaussian(512, 50, seed=3), np.full(4100, level, np.float32)
    rows[7] = 0
    values = rows.astype(float) @ weights.T + bias
    expected = values * (values > level) * (values >= np.sort(values)[:, -top_k, None])
    coder = autoencoder.Autoencoder(weights, Transform(), weights, bias, threshold, top_k)
    assert np.abs(coder.encode(rows).toarray() - expected).max() < 1e-4
    assert (coder._screen(rows) is not None) == is_screened


@pytest.mark.skipif(not (find_spec("sae_lens") and find_spec("sparsify")), reason="needs sae-lens and eai-sparsify")
def test_what_the_installed_libraries_write_today_is_read_alike(tmp_path):
    from tests.coding.write_checkpoints import write_all

    write_all(tmp_path)
    for name in NAMES:
        assert_gives_the_librarys_answers(load(tmp_path / name).coder, tmp_path / name)


@pytest.mark.parametrize("path", ["topk/cfg.json", "topk/sae_weights.safetensors", "gemma-scope/params.npz"])
def test_any_file_stands_for_its_folder(path):
    assert_gives_the_librarys_answers(load(STORED / path).coder, (STORED / path).parent)


def test_each_library_says_where_its_rows_come_from(tmp_path):
    shutil.copytree(STORED / "sparsify", tmp_path / "layers.3.mlp")
    (tmp_path / "config.json").write_text(json.dumps({"model": "EleutherAI/pythia-70m", "ctx_len": 64}))
    metadata = {"model_name": "pythia-70m", "hook_name": "blocks.2.hook_mlp_out", "prepend_bos": False}
    folders = [STORED / "old-relu", tmp_path / "layers.3.mlp", altered(tmp_path, "topk", metadata=metadata)]
    assert [(each.model, each.hook, each.start_token) for each in (load(path).description for path in folders)] == [
        ("hf:openai-community/gpt2", "blocks.1.hook_resid_pre", True),
        ("hf:EleutherAI/pythia-70m", "layers.3.mlp", True),
        ("hf:EleutherAI/pythia-70m", "blocks.2.hook_mlp_out", False),
    ]


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("topk", {"architecture": "matching_pursuit"}, "“matching_pursuit”"),
        ("topk", {"architecture": "abstopk"}, "“abstopk”"),
        ("topk", {"normalize_activations": "covariance_whitening"}, "covariance_whitening"),
        ("old-relu", {"activation_fn_str": "tanh-relu"}, "“tanh-relu”"),
        ("sparsify", {"skip_connection": True}, "does not say that it is one"),
        ("sparsify", {"activation": "groupmax"}, "“groupmax”"),
        ("sparsify", {"signed": True}, "“signed TopK”"),
        ("topk", {"k": "many"}, "not one that SAELens or sparsify would write"),
        *((name, {"k": k}, "k is") for name in ("topk", "sparsify") for k in (float("inf"), 10**30, 21, 2.5, True)),
        ("topk", {"k": 10**400}, "not one that SAELens or sparsify would write"),
        ("topk", {"context_size": float("inf")}, "context_size is inf"),
        ("topk", {"architecture": "jumprelu"}, "needs threshold"),
    ],
)
def test_other_kinds_are_refused_by_name(tmp_path, name, changes, message):
    with pytest.raises(InputError, match=message):
        load(altered(tmp_path, name, **changes))


def test_faulty_files_name_their_fault(tmp_path):
    weights = altered(tmp_path, "topk") / "sae_weights.safetensors"
    with pytest.raises(NotFoundError, match="Choose one of its folders: topk"):
        load(tmp_path)
    tensors = load_file(STORED / "relu" / weights.name)
    for changes, message in [
        ({"b_enc": np.zeros(3)}, "b_enc has the shape"),
        ({"b_dec": np.full(6, np.nan)}, "finite"),
    ]:
        save_file(tensors | changes, weights)
        with pytest.raises(InputError, match=message):
            load(weights)
    weights.write_bytes(weights.read_bytes()[:200])
    with pytest.raises(InputError, match="damaged"):
        load(weights)
    save_file(tensors, weights)
    weights.with_name("cfg.json").unlink()
    with pytest.raises(InputError, match=r"no cfg\.json beside"):
        load(weights)


def test_a_pickle_is_read_for_its_tensors_only_and_needs_the_extra(tmp_path, monkeypatch):
    torch = pytest.importorskip("torch")
    state = {name: torch.tensor(each) for name, each in load_file(STORED / "gated/sae_weights.safetensors").items()}
    config = json.loads((STORED / "gated/cfg.json").read_text())
    torch.save({"cfg": config, "state_dict": state}, tmp_path / "plain.pt")
    assert_gives_the_librarys_answers(load(tmp_path / "plain.pt").coder, STORED / "gated")
    torch.save({"cfg": Progress(), "state_dict": state}, tmp_path / "object.pt")
    with pytest.raises(InputError, match="more than tensors"):
        load(tmp_path / "object.pt")
    monkeypatch.setattr(tensor_files, "find_spec", lambda _: None)
    with pytest.raises(UserError, match=r"sparsekb-tui\[models\]"):
        load(tmp_path / "plain.pt")


def test_sizes_that_a_file_only_declares_are_refused_unread(tmp_path):
    with zipfile.ZipFile(tmp_path / "params.npz", "w") as archive, archive.open("W_dec.npy", "w") as member:
        np.lib.format.write_array_header_1_0(member, {"descr": "<f4", "fortran_order": False, "shape": (10**7,) * 2})
    with pytest.raises(InputError, match="declares the shape"):
        load(tmp_path / "params.npz")
    torch = pytest.importorskip("torch")
    torch.save({"W_dec": torch.zeros(1, dtype=torch.float16).expand(10**7, 10**7)}, tmp_path / "sae.pt")
    with pytest.raises(InputError, match="declares 100,000,000,000,000 values"):
        load(tmp_path / "sae.pt")


def test_an_archive_that_unpacks_to_far_more_than_real_weights_would_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "UNPACKED_ALLOWANCE", 0)
    np.savez_compressed(tmp_path / "params.npz", W_dec=np.zeros((1_000, 1_000), np.float32))
    with pytest.raises(InputError, match="unpacks to over"):
        load(tmp_path / "params.npz")


def test_a_training_window_and_a_gates_scale_must_be_usable(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"ctx_len": "long"}))
    with pytest.raises(InputError, match="Unknown configuration"):
        load(altered(tmp_path, "sparsify"))
    weights = altered(tmp_path, "gated") / "sae_weights.safetensors"
    save_file(load_file(STORED / "gated" / weights.name) | {"r_mag": np.full(20, 1e3, np.float32)}, weights)
    with pytest.raises(InputError, match="overflow"):
        load(weights)


def test_a_checkpoint_given_as_a_dictionary_points_to_the_right_flag():
    for path in ("topk/sae_weights.safetensors", "gemma-scope/params.npz"):
        assert "--autoencoder" in load_dictionary(STORED / path, 6, Progress()).notes[0]
    with pytest.raises(InputError, match="--autoencoder"):
        load_dictionary(STORED / "topk", 6, Progress())


@pytest.mark.parametrize(("name", "count"), [("topk", 20), ("topk", 8), ("gated", 20), ("jumprelu", 50)])
def test_other_atoms_are_active_as_often(name, count):
    coder, rows = load(STORED / name).coder, gaussian(500, 6)
    other = coder.with_atoms(unit(gaussian(count, 6, seed=1)), rows, coder.encode(rows).nnz / len(rows) * count / 20)
    assert other.encode(rows).nnz / count == pytest.approx(coder.encode(rows).nnz / 20, rel=0.05)


# Sums of two of the atoms, which have no mean of their own, around an offset.
ATOMS = np.linalg.qr(np.hstack([np.ones((32, 1)), gaussian(32, 12)]))[0].T[1:].astype(np.float32)
OFFSET = 2 * ATOMS.sum(axis=0)
ROWS = OFFSET + 3 * ATOMS[np.random.default_rng(0).integers(12, size=(300, 2))].sum(axis=1)


def check(folder, rows):
    checkpoint = load(folder)
    check_width(checkpoint.description, checkpoint.description.dimensions, rows.shape[1])
    check_fit(checkpoint.coder, checkpoint.description, rows)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (ROWS / 8, "wrong scale: multiplied by 8,"),
        (ROWS - ROWS.mean(axis=0), "mean seems to have been changed"),
        (ROWS @ np.linalg.qr(gaussian(32, 32, seed=5))[0], "another layer or model.*blocks.1.hook_resid_pre"),
        (ROWS[:, :30], "reads 32 dimensions, but the vectors have 30"),
    ],
    ids=["scale", "centred", "layer", "width"],
)
def test_rows_that_reconstruct_badly_stop_with_the_likely_cause(tmp_path, rows, message):
    check(folder := save_autoencoder(tmp_path, ATOMS, OFFSET), ROWS)
    with pytest.raises(InputError, match=message):
        check(folder, rows)


@pytest.mark.parametrize(
    ("config", "is_centred"),
    [
        ({}, False),
        ({"hook_point": "blocks.1.hook_resid_pre", "model_name": "gpt2-small"}, True),
        ({"model_name": "gpt2-small", "sae_lens_training_version": "3.2.0"}, True),
        ({"model_name": "gpt2-small", "sae_lens_training_version": "5.0.0", "model_from_pretrained_kwargs": {}}, False),
        ({"model_name": "pythia-70m", "model_from_pretrained_kwargs": {"center_writing_weights": True}}, True),
        ({"hook_name": "blocks.1.mlp.hook_post", "model_from_pretrained_kwargs": {"center_writing_weights": 1}}, False),
    ],
)
def test_the_configuration_alone_says_whether_rows_are_centred(tmp_path, config, is_centred):
    assert load(save_autoencoder(tmp_path, ATOMS, OFFSET, **config)).description.centres_rows == is_centred


@pytest.mark.parametrize(
    "config",
    [
        {"normalize_activations": True},
        {"normalize_activations": "expected_average_only_in"},
        {"model_name": "mistral-7b"},
        {"model_name": "pythia-70m", "hook_point": "blocks.1.hook_resid_pre"},
    ],
)
def test_a_copy_that_leaves_out_how_its_rows_were_prepared_is_refused(tmp_path, config):
    with pytest.raises(InputError, match=r"files do not say.*saelens:RELEASE/ID"):
        load(save_autoencoder(tmp_path, ATOMS, OFFSET, **config))


def test_a_scale_is_taken_from_the_configuration_or_from_trainings_own_file(tmp_path):
    unfolded = {"normalize_activations": "expected_average_only_in"}
    save_autoencoder(tmp_path / "stated", ATOMS, OFFSET, norm_scaling_factor=0.25, **unfolded)
    save_autoencoder(tmp_path / "beside", ATOMS, OFFSET, **unfolded)
    (tmp_path / "beside/activation_scaler.json").write_text('{"scaling_factor": 0.25}')
    for coder in (load(tmp_path / name).coder for name in ("stated", "beside")):
        assert coder.encode(4 * ROWS).toarray() == pytest.approx((ROWS - OFFSET) @ ATOMS.T, abs=1e-4)
        assert coder.reconstruct(4 * ROWS) == pytest.approx(4 * ROWS, abs=1e-3)


def test_a_sparsify_transcoder_reads_its_modules_input_and_keeps_its_bias_for_the_output(tmp_path):
    folder = altered(tmp_path, "sparsify", transcode=True, skip_connection=True).rename(tmp_path / "layers.3.mlp")
    tensors, rows = load_file(folder / "sae.safetensors") | {"W_skip": gaussian(6, 6)}, gaussian(9, 6, seed=1)
    save_file(tensors, folder / "sae.safetensors")
    checkpoint = load(folder)
    values = np.maximum(rows @ tensors["encoder.weight"].T + tensors["encoder.bias"], 0)
    codes = values * (values >= np.sort(values)[:, -checkpoint.coder.top_k, None])
    expected = codes @ tensors["W_dec"] + tensors["b_dec"] + rows @ tensors["W_skip"].T
    assert checkpoint.coder.reconstruct(rows) == pytest.approx(expected, abs=1e-4)
    assert (checkpoint.description.hook, checkpoint.coder.output_hook) == ("layers.3.mlp.input", "layers.3.mlp")
