"""How many of SAELens's releases resolve. Run it from the project's folder: python -m benchmarks.catalogue

A loopback hub serves each release's narrowest autoencoder in its loader's layout, with tiny random weights. A release
resolves if that loads with SAELens's own codes, names a model on the hub, and reads a place that the model's
architecture has. No published file is fetched, so a configuration that only the hub holds is a stand-in.
"""

import re
import tempfile
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

import pytest
import transformers

from engine.coding.autoencoders.catalogue import FOREIGN_LOADERS, Listed, releases
from engine.coding.autoencoders.checkpoint import load_checkpoint
from engine.coding.settings import MAX_FEATURES
from engine.core.errors import UserError
from engine.core.progress import Progress
from engine.models.skeleton import check_hooks
from tests.coding.published import loopback_hub, publish

# What transformers calls each model's architecture. The first that matches counts.
ARCHITECTURES = {
    "gpt2": "gpt2",
    "pythia": "gpt_neox",
    "gemma-3-(270m|1b)": "gemma3_text",
    "gemma-3": "gemma3",
    "gemma-2-": "gemma2",
    "gemma-": "gemma",
    "llama": "llama",
    "mistral": "mistral",
    r"qwen3\.5.*a3b": "qwen3_5_moe",
    r"qwen3\.5": "qwen3_5",
    "qwen3.*a3b": "qwen3_moe",
    "qwen3": "qwen3",
    "qwen2": "qwen2",
    "gpt-oss": "gpt_oss",
    "inkling": "inkling_text",
}


def width_of(path):
    """As far as a name gives it. 131k is 131,072."""
    found = re.search(r"width[_-](\d+)([km]?)\b", path.replace("_l0", "/"))
    return int(found[1]) * {"k": 1_000, "m": 1_000_000, "": 1}[found[2]] if found else 0


@cache
def check_places(kind, hooks):
    with tempfile.TemporaryDirectory() as folder:
        transformers.AutoConfig.for_model(kind).save_pretrained(folder)
        check_hooks(kind, Path(folder, "config.json"), hooks)


def obstacle(hub, release):
    name = min(release.paths, key=lambda each: width_of(release.paths[each]))
    try:
        with pytest.MonkeyPatch.context() as patch:
            if release.loader not in FOREIGN_LOADERS:
                publish(hub, patch, str(Listed(release, name)))
            found = load_checkpoint(str(Listed(release, name)), Progress()).description
        if width_of(release.paths[name]) > MAX_FEATURES:
            return "Too wide"
        kind = next((kind for name, kind in ARCHITECTURES.items() if re.search(name, found.model, re.I)), None)
        if "/" not in found.model or kind not in transformers.CONFIG_MAPPING:
            return f"transformers does not know {found.model}"
        # An architecture's default configuration has a depth of its own.
        check_places(kind, tuple(re.sub(r"\.\d+\.", ".1.", hook) for hook in (found.hook, found.output_hook) if hook))
    except UserError as error:
        return error.message.partition(". ")[0]
    return None


def main():
    with tempfile.TemporaryDirectory() as cache, loopback_hub(cache) as hub:
        obstacles = {name: obstacle(hub, release) for name, release in releases().items()}
    good = [release for name, release in releases().items() if not obstacles[name]]
    widths = [width_of(path) for release in good for path in release.paths.values()]
    print(f"{len(good)} of {len(obstacles)} releases resolve: {dict(Counter(each.loader for each in good))}")
    too_wide = sum(each > MAX_FEATURES for each in widths)
    print(f"They hold {len(widths):,} autoencoders, of which {too_wide:,} are too wide.")
    others = defaultdict(list)
    for name, cause in obstacles.items():
        others[cause].append(name)
    for cause in filter(None, others):
        print(f"{cause}: {', '.join(others[cause])}")


if __name__ == "__main__":
    main()
