"""The files that a path to examples stands for."""

from pathlib import Path

from engine.coding.features.layers import LayerChoice
from engine.core.errors import InputError
from engine.core.text import listed
from engine.files.folders import ending, files_within

_JSON, CACHE = (".jsonl", ".json", ".ndjson"), ".safetensors"
_EXPLANATIONS = "explanations"


def example_files(source: Path, layer: LayerChoice) -> list[Path]:
    """Those of delphi's cache, or else JSON. Neuronpedia's and delphi's folders hold much else."""
    paths = files_within(source, (*_JSON, CACHE))[0] if source.is_dir() else [source]
    if cache := [path for path in paths if ending(path.name) == CACHE]:
        # delphi names the folder after the hook point.
        if not (cache := [path for path in cache if layer.admits(path.absolute().parent.name)]):
            found = f"There are only {listed(list(layer.others))}. Give one of those as “layer”."
            raise InputError("No such layer", found, blames="layer")
        return cache
    return [path for path in paths if path.parent.name == "activations"] or paths


def explanation_files(examples: list[Path], given: str | None) -> list[Path]:
    """Those in the given place, or else where Neuronpedia and delphi keep them."""
    if given:
        return files_within(Path(given), (*_JSON, ".txt"))[0] if Path(given).is_dir() else [Path(given)]
    folders = set[Path]()
    for path in map(Path.absolute, examples):
        # SOURCE/activations/batch-0.jsonl.gz, or RESULTS/latents/HOOKPOINT/0_99.safetensors
        folders.update(each.parent for each in path.parents[:2] if each.name in ("activations", "latents"))
    found = (path for folder in sorted(folders) for path in sorted((folder / _EXPLANATIONS).glob("[!.]*")))
    return [path for path in found if ending(path.name) in _JSON or path.match("*_latent*.txt")]
