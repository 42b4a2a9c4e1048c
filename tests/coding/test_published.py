"""SAELens's releases, from a loopback hub. It takes seconds to import, so every test that needs it is here."""

import io
import shutil
from importlib.util import find_spec
from types import SimpleNamespace

import numpy as np
import pytest
from huggingface_hub import constants

from engine.coding.autoencoders import catalogue
from engine.coding.autoencoders.checkpoint import load_checkpoint
from engine.core.errors import InputError, UserError
from engine.core.progress import Progress
from engine.store.items import RunItem
from engine.store.run import Run
from tests.coding.data import gaussian
from tests.coding.published import loopback_hub, publish
from tests.samples import perform

pytestmark = [
    pytest.mark.skipif(not find_spec("sae_lens"), reason="needs the extra “saelens”"),
    pytest.mark.filterwarnings("ignore::UserWarning"),
]

GEMMA, LLAMA, GPT2 = "google/gemma-2-2b", "meta-llama/Llama-3.1-8B", "openai-community/gpt2"
DISTILLED, PYTHIA = "deepseek-ai/DeepSeek-R1-Distill-Llama-8B", "EleutherAI/pythia-70m-deduped"
JB, CANONICAL = "gpt2-small-res-jb/blocks.1.hook_resid_pre", "layer_12/width_16k/canonical"
EMBEDDING = "gemma-scope-2b-pt-res/embedding/width_4k/average_l0_44"
# The model, what is read, and what a transcoder writes.
RELEASES = {
    JB: (GPT2, "hook_resid_pre", None),
    "gpt2-small-mlp-tm/blocks.11.hook_mlp_out": (GPT2, "hook_mlp_out", None),
    "gpt2-small-resid-post-v5-32k/blocks.11.hook_resid_post": (GPT2, "hook_resid_post", None),
    "gpt2-small-hook-z-kk/blocks.1.hook_z": (GPT2, "attn.hook_z", None),
    "mistral-7b-res-wg/blocks.8.hook_resid_pre": ("mistralai/Mistral-7B-v0.1", "hook_resid_pre", None),
    f"gemma-scope-2b-pt-res-canonical/{CANONICAL}": (GEMMA, "hook_resid_post", None),
    f"gemma-scope-2b-pt-att-canonical/{CANONICAL}": (GEMMA, "attn.hook_z", None),
    "gemma-scope-9b-it-res/layer_9/width_16k/average_l0_88": ("google/gemma-2-9b-it", "hook_resid_post", None),
    EMBEDDING: (GEMMA, "hook_embed", None),
    "gemma-scope-2b-pt-transcoders/layer_25/width_16k/average_l0_41": (GEMMA, "ln2.hook_normalized", 25),
    "gemma-scope-2-1b-pt-res/layer_7_width_65k_l0_small": ("google/gemma-3-1b-pt", "hook_resid_post", None),
    "gemma-scope-2-1b-pt-att/layer_7_width_65k_l0_small": ("google/gemma-3-1b-pt", "attn.hook_z", None),
    "gemma-scope-2-1b-pt-transcoders/transcoder/layer_7_width_65k_l0_small": ("google/gemma-3-1b-pt", "mlp.hook_in", 7),
    "gemma-scope-2-1b-pt-transcoders-all/layer_9_width_16k_l0_small_affine": ("google/gemma-3-1b-pt", "mlp.hook_in", 9),
    "llama_scope_lxm_8x/l31m_8x": (LLAMA, "hook_mlp_out", None),
    "llama_scope_r1_distill/l31r_800m_openr1_math": (DISTILLED, "hook_resid_post", None),
    "sae_bench_pythia70m_sweep_gated_ctx128_0730/blocks.4.hook_resid_post__trainer_7": (PYTHIA, "resid_post", None),
    "sae_bench_pythia70m_sweep_topk_ctx128_0730/blocks.4.hook_resid_post__trainer_8": (PYTHIA, "resid_post", None),
    "saebench_gemma-2-2b_width-2pow12_date-0108/blocks.12.hook_resid_post__trainer_5": (GEMMA, "resid_post", None),
    "gpt-oss-20b-andyrdt/resid_post_layer_23_trainer_0": ("openai/gpt-oss-20b", "hook_resid_post", None),
    "deepseek-r1-distill-llama-8b-qresearch/blocks.19.hook_resid_post": (DISTILLED, "hook_resid_post", None),
    "goodfire-llama-3.1-8b-instruct/layer_19": (f"{LLAMA}-Instruct", "hook_resid_post", None),
    "qwen-scope-3-1.7b-base-w32k-l50/layer27": ("Qwen/Qwen3-1.7B-Base", "hook_resid_post", None),
    "mwhanna-qwen3-4b-transcoders/layer_35": ("Qwen/Qwen3-4B", "mlp.hook_in", 35),
    "mntss-gemma-2-2b-2.5m-clt-as-per-layer/layer_25": (GEMMA, "hook_resid_mid", None),
}


@pytest.fixture
def hub(tmp_path):
    with loopback_hub(tmp_path / "cache") as server:
        yield server


@pytest.fixture
def build(filled, tmp_path):
    from tests.models.hooked import LINES

    (tmp_path / "text.txt").write_text("\n".join(LINES[:20]))
    usual = {"text": tmp_path / "text.txt", "kb": "graph", "name": "sae", "promotes": False}
    return lambda source, **settings: perform(filled, "build", autoencoder=source, **usual | settings)


def load(source):
    return load_checkpoint(source, Progress())


def serve_model(hub, name, folder):
    hub.files |= {f"{name}/{path.name}": path.read_bytes() for path in folder.iterdir()}


def without_the_extra(monkeypatch):
    monkeypatch.setattr(catalogue, "find_spec", lambda _: None)


def assert_is_saelenss(coder, source):
    import torch
    from sae_lens import SAE

    theirs, rows = SAE.from_pretrained(*source.split("/", 1)), 2 * gaussian(40, coder.weights.shape[1], seed=9)
    given = torch.tensor(rows).reshape(40, 2, -1) if theirs.hook_z_reshaping_mode else torch.tensor(rows)
    with torch.no_grad():
        codes, output = theirs.encode(given).numpy(), theirs(given).reshape(40, -1).numpy()
    assert 0 < np.count_nonzero(codes) == coder.encode(rows).nnz < codes.size
    assert coder.encode(rows).toarray() == pytest.approx(codes, abs=1e-4, rel=1e-4)
    assert np.abs(coder.reconstruct(rows) - output).max() < 1e-4 * np.abs(output).max()


@pytest.mark.parametrize("source", RELEASES)
def test_codes_and_outputs_are_saelenss_own(hub, monkeypatch, source):
    publish(hub, monkeypatch, source)
    checkpoint, (model, hook, layer) = load(f"saelens:{source}"), RELEASES[source]
    assert_is_saelenss(checkpoint.coder, source)
    found = checkpoint.description
    assert (found.model, found.output_hook) == (f"hf:{model}", layer and f"blocks.{layer}.hook_mlp_out")
    assert found.hook.endswith(hook) and checkpoint.weights_file.suffix not in (".json", ".yaml")


def test_every_loader_is_tested_or_refused(hub, monkeypatch):
    from sae_lens.loading import pretrained_sae_loaders, pretrained_saes_directory

    tested = {catalogue.named(source).release.loader for source in RELEASES} | {"sparsify"}
    assert {*tested, *catalogue.FOREIGN_LOADERS} == pretrained_sae_loaders.NAMED_PRETRAINED_SAE_LOADERS.keys()
    theirs = pretrained_saes_directory.get_pretrained_saes_directory()
    assert {name: each.paths for name, each in catalogue.releases().items()} == {
        name: each.saes_map for name, each in theirs.items()
    }
    # No release has sparsify's layout, so one is given it.
    release = catalogue.Release("gpt2-small-res-jb", "org/repo", "gpt2", "sparsify", {"a": "layers.1"})
    monkeypatch.setitem(catalogue.releases(), release.name, release)
    for name, value in {"repo_id": "org/repo", "conversion_func": "sparsify", "saes_map": release.paths}.items():
        monkeypatch.setattr(theirs[release.name], name, value)
    publish(hub, monkeypatch, source := f"{release.name}/a")
    assert_is_saelenss(load(f"saelens:{source}").coder, source)


def test_the_catalogues_factor_is_the_one_applied(hub, monkeypatch):
    tensors, rows = publish(hub, monkeypatch, "gpt2-small-mlp-tm/blocks.11.hook_mlp_out"), gaussian(9, 16)
    coder = load("hf:tommmcgrath/gpt2-small-mlp-out-saes/sae_group_gpt2_blocks.11.hook_mlp_out_24576:v2").coder
    expected = (0.2851548652550073 * rows - tensors["b_dec"]) @ tensors["W_enc"] + tensors["b_enc"]
    assert coder.encode(rows).toarray() == pytest.approx(np.maximum(expected, 0), abs=1e-5)


@pytest.mark.parametrize(
    ("source", "outcome"),
    [
        (JB, None),
        (EMBEDDING, None),
        ("gpt2-small-resid-post-v5-32k/blocks.11.hook_resid_post", None),
        ("gemma-scope-2b-pt-transcoders/layer_25/width_16k/average_l0_41", None),
        ("gpt2-small-mlp-tm/blocks.11.hook_mlp_out", "what the rows were multiplied by"),
        ("mistral-7b-res-wg/blocks.8.hook_resid_pre", "centred or normalised"),
        ("gemma-scope-2-1b-pt-res/layer_7_width_65k_l0_small", "Other layouts"),
        ("qwen-scope-3-1.7b-base-w32k-l50/layer27", "Other layouts"),
        ("goodfire-llama-3.1-8b-instruct/layer_19", "Other layouts"),
        ("llama_scope_lxm_8x/l31m_8x", "Other layouts"),
    ],
)
def test_without_the_extra_a_path_is_read_alike_or_refused_unfetched(hub, monkeypatch, source, outcome):
    publish(hub, monkeypatch, source, width=2_304 if source == EMBEDDING else 16)
    listed = catalogue.named(source)
    path = f"hf:{listed.release.repository}/{listed.release.paths[listed.id]}"
    with monkeypatch.context() as patch:
        without_the_extra(patch)
        if outcome:
            with pytest.raises(UserError, match=rf"{outcome}.*sparsekb-tui\[saelens\]"):
                load(path)
            assert all(name.endswith(".json") for name, _ in hub.gets)
            return
        plain = load(path)
    assert_is_saelenss(plain.coder, source)
    published = load(path)
    assert published.notes == [f"SAELens read it as saelens:{source}."]
    for fact in ("model", "hook", "output_hook", "centres_rows", "window"):
        assert getattr(plain.description, fact) == getattr(published.description, fact)


def test_a_hub_path_may_be_an_id_or_a_file_at_a_revision_and_then_works_offline(hub, monkeypatch):
    publish(hub, monkeypatch, f"gemma-scope-2b-pt-res-canonical/{CANONICAL}")
    publish(hub, monkeypatch, second := "gemma-scope-2-1b-pt-res/layer_7_width_65k_l0_small")
    publish(hub, monkeypatch, JB)
    sources = [
        f"hf:google/gemma-scope-2b-pt-res/{CANONICAL}",
        "hf:jbloom/GPT2-Small-SAEs-Reformatted@v1/blocks.1.hook_resid_pre/cfg.json",
        f"saelens:{second}",
    ]
    first = [load(source).weights_file for source in sources]
    assert (first[1].parents[3] / "refs/v1").is_file()
    with pytest.raises(UserError, match="Several in google/gemma-scope-2-1b-pt have that id"):
        load("hf:google/gemma-scope-2-1b-pt/layer_7_width_65k_l0_small")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert [load(source).weights_file for source in sources] == first


@pytest.mark.parametrize(
    ("source", "settings", "message"),
    [
        ("gpt2-smal-res-jb/x", {}, "no release .* Did you mean gpt2-small-res-jb"),
        ("gpt2-small-res-jb/blocks.1.hook_resid", {}, "Did you mean blocks.1.hook_resid_pre"),
        ("gpt2-small-res-jb", {}, "holds 13 autoencoders"),
        ("temporal-sae-gemma-2-2b", {}, "a temporal autoencoder"),
        ("gemma-2-2b-res-befond-50m/layer_12/width_524k", {}, "BeFOND"),
        ("gemma-scope-9b-pt-res/layer_9/width_1m/average_l0_9", {}, "1,048,576 features"),
        (f"gemma-scope-2b-pt-res-canonical/{CANONICAL}", {}, "google/gemma-2-2b has no configuration"),
        (JB, {"name": "clusters"}, "already"),
        (JB, {"name": "words"}, "already"),
        (JB, {"kb": "nothing"}, "nothing"),
        (JB, {"text": "absent.txt"}, "absent.txt"),
        (JB, {"column": "absent"}, "column"),
        (JB, {"model": "hf:org/other"}, "another kind or size"),
        (JB, {"text": None, "vectors": "words"}, "reads 16 dimensions"),
        ("gpt2-small-res-jb/blocks.8.hook_resid_pre", {}, "has no “blocks.8.hook_resid_pre”"),
        ("gpt2-small-res-jb/blocks.0.hook_resid_pre", {}, "head 1 alone"),
        ("gpt2-small-res-jb/blocks.2.hook_resid_pre", {}, "signed TopK|abstopk"),
    ],
)
def test_what_would_stop_a_build_is_found_before_any_weights_are_fetched(
    hub, monkeypatch, build, tiny_model, source, settings, message
):
    signed = {"activation_fn": "topk", "activation_fn_kwargs": {"k": 3, "signed": True}}
    for layer, config in {0: {"hook_point_head_index": 1}, 1: {}, 2: signed, 8: {}}.items():
        publish(hub, monkeypatch, f"gpt2-small-res-jb/blocks.{layer}.hook_resid_pre", **config)
    serve_model(hub, GPT2, tiny_model("gpt2"))
    serve_model(hub, "org/other", tiny_model("bert"))
    with pytest.raises(UserError, match=message):
        build(f"saelens:{source}", **settings)
    assert all(name.endswith(".json") for name, _ in hub.gets)


def test_a_gate_a_full_disk_and_a_missing_extra_each_have_their_advice(hub, monkeypatch, build):
    publish(hub, monkeypatch, JB)
    with monkeypatch.context() as patch, pytest.raises(UserError, match="disk of the hub's cache"):
        patch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1_000))
        load(f"saelens:{JB}")
    hub.status, hub.headers["X-Error-Code"] = 401, "GatedRepo"
    with pytest.raises(UserError, match=r"No access to the autoencoder.*HF_TOKEN"):
        build("saelens:gemma-scope-2-1b-pt-res/layer_7_width_65k_l0_small")
    without_the_extra(monkeypatch)
    with pytest.raises(UserError, match=r"sparsekb-tui\[saelens\]"):
        build(f"saelens:{JB}")
    assert all(name.endswith(".json") for name, _ in hub.gets)


def test_a_pickle_with_objects_and_codes_that_are_not_saelenss_are_refused(hub, monkeypatch):
    import torch
    from sae_lens import StandardSAE

    publish(hub, monkeypatch, "qwen-scope-3-1.7b-base-w32k-l50/layer27")
    torch.save({"W_enc": Progress()}, file := io.BytesIO())
    hub.files = dict.fromkeys(hub.files, file.getvalue())
    with pytest.raises(InputError, match="more than tensors"):
        load("saelens:qwen-scope-3-1.7b-base-w32k-l50/layer27")
    publish(hub, monkeypatch, JB)
    monkeypatch.setattr(StandardSAE, "get_activation_fn", lambda _: torch.nn.Softplus())
    with pytest.raises(InputError, match="codes are not those"):
        load(f"saelens:{JB}")


@pytest.mark.parametrize("source", [JB, "gpt2-small-hook-z-kk/blocks.1.hook_z"])
def test_a_build_gives_the_codes_of_transformerlenss_processed_model(
    hub, monkeypatch, build, filled, tiny_model, tmp_path, source
):
    import torch
    import transformers
    from sae_lens import SAE
    from transformer_lens.model_bridge import TransformerBridge

    from tests.models.hooked import LINES

    folder = shutil.copytree(tiny_model("gpt2"), tmp_path / "model")
    model = transformers.AutoModelForCausalLM.from_pretrained(folder, n_positions=128, ignore_mismatched_sizes=True)
    for weights in model.parameters():  # A new model's biases are zeros, which no folding would change.
        weights.data += 0.2 * torch.tensor(gaussian(1, weights.numel())).reshape(weights.shape)
    model.save_pretrained(folder)
    serve_model(hub, GPT2, folder)
    publish(hub, monkeypatch, source)
    build(f"saelens:{source}", check_fit=False)

    theirs, bridge = SAE.from_pretrained(*source.split("/")), TransformerBridge.boot_transformers(str(folder))
    bridge.enable_compatibility_mode(disable_warnings=True)
    ids = torch.tensor([[0, *transformers.AutoTokenizer.from_pretrained(folder)(LINES[0])["input_ids"]]])
    with torch.no_grad():
        expected = theirs.encode(bridge.run_with_cache(ids)[1][theirs.cfg.metadata.hook_name])[0, 1:].numpy()
    codes = Run(filled, filled.item(RunItem, "sae")).row_codes[: len(expected)].toarray()
    assert codes == pytest.approx(expected, abs=0.03)


def test_releases_and_their_ids_are_listed_and_searched(workspace):
    def listed(*words):
        return perform(workspace, "autoencoders", words=words)[0].rows

    assert [row["release"] for row in listed("MISTRAL", "res")] == ["mistral-7b-res-wg"]
    [found] = listed("gemma-scope-2b-pt-res-canonical", "layer_12/", "16k")
    assert found["autoencoder"] == f"saelens:gemma-scope-2b-pt-res-canonical/{CANONICAL}"
    assert len(listed()) > 150 and listed("nothing at all") == []
