"""Compare layers with plain `hidden_states`, and hook points with TransformerLens's, on tiny random models.

    python -m benchmarks.architectures [KIND ...]

For each kind of model, it prints the points that agree, those that are refused, and those that differ.
Each point is also changed, here and there, to compare the logits. It needs the package transformer-lens.
"""

import sys
import tempfile
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np
import torch
from transformer_lens.model_bridge import TransformerBridge

from engine.core.errors import UserError
from engine.core.progress import Progress
from engine.models.extra import load_model
from engine.models.sites import named_site
from engine.models.tap import Tap
from tests.models.tiny import DEPTH, LANGUAGE_MODELS, SENTENCES, Plain, retrain, save_model

IN_BLOCK = """hook_in hook_out hook_resid_pre hook_resid_mid hook_resid_post hook_attn_out hook_mlp_in hook_mlp_out
attn.hook_in attn.hook_out attn.hook_z attn.hook_q attn.hook_k attn.hook_v ln1.hook_normalized ln2.hook_in
ln2.hook_normalized ln2.hook_out mlp.hook_in mlp.hook_pre mlp.hook_post mlp.hook_out"""
POINTS = ["hook_embed", "ln_final.hook_normalized", *(f"blocks.1.{name}" for name in IN_BLOCK.split())]


def layers_agree(folder: Path) -> bool:
    model, plain = load_model(Tap(str(folder), tuple(range(DEPTH + 1)), start_token=False), Progress()), Plain(folder)
    plain.start = []
    ours = model.row_sets([model.splitter.pieces(each) for each in SENTENCES[:2]], None, by_layer=True)
    theirs = [np.concatenate([plain.states(each, [n])[0] for each in SENTENCES[:2]]) for n in range(DEPTH + 1)]
    return model.is_language_model and np.allclose(ours, theirs, atol=1e-4)


def compare_points(folder: Path) -> dict[str, list[str]]:
    model = load_model(Tap(str(folder), (1,)), Progress(), with_head=True)
    network, ids = model.rerun.network, torch.tensor([model.splitter.ids(SENTENCES[0])])
    peer = TransformerBridge.boot_transformers(str(folder), device="cpu")
    with suppress(NotImplementedError):  # Some blocks have no such point.
        peer.set_use_hook_mlp_in(True)
    cache, verdicts = peer.run_with_cache(ids)[1], {}
    for name in POINTS:
        seen = []

        def changed(states, hook=None, seen=seen):
            seen.append(states.flatten(2))
            return states * 0.5 + 0.1

        try:
            with named_site(network.body, DEPTH, name).watch(changed):
                ours = network.whole(ids).logits
        except UserError:
            verdict = "refused" if name in cache else "in neither"
        else:
            if name not in cache:
                verdict = "only ours"
            elif not torch.allclose(seen[0], cache[name].flatten(2), atol=1e-4):
                verdict = "DIFFER"
            else:
                theirs = peer.run_with_hooks(ids, fwd_hooks=[(name, changed)])
                verdict = "agree" if torch.allclose(ours, theirs, atol=1e-3) else "agree, but not when changed"
        verdicts.setdefault(verdict, []).append(name.removeprefix("blocks.1."))
    return verdicts


def main() -> None:
    warnings.simplefilter("ignore")
    torch.set_grad_enabled(False)
    for kind in sys.argv[1:] or LANGUAGE_MODELS:
        with tempfile.TemporaryDirectory() as folder:
            try:
                retrain(save_model(Path(folder), kind))  # So that no norm has weights of 1.
                print(f"{kind}: layers {'agree' if layers_agree(Path(folder)) else 'DIFFER'}")
                if "vision_config" in (Path(folder) / "config.json").read_text():
                    continue  # The peer would run pip to install torchvision, which may replace PyTorch.
                for verdict, names in sorted(compare_points(Path(folder)).items()):
                    print(f"  {verdict}: {len(names) if verdict == 'agree' else ' '.join(names)}")
            except Exception as error:  # The peer does not load every kind.
                print(f"  {kind} stopped: {error!r:.200}")


if __name__ == "__main__":
    main()
