"""The files that a path to examples stands for."""

from pathlib import Path

from engine.coding.features.layers import LayerChoice
from engine.core.errors import InputError
from engine.core.text import listed
from engine.files.folders import ending, files_within

_JSON, CACHE = (".jsonl", ".json", ".ndjson"), ".safetensors"


def example_files(source: Path, layer: LayerChoice) -> list[Path]:
    """Those of delphi's cache, or else JSON. Neuronpedia's and delphi's folders hold much else."""
    if source.is_dir():
        paths = files_within(source, (*_JSON, CACHE))[0]
        texts = [path for path in paths if ending(path.name) != CACHE]
        splits = [path for path in paths if path.match(f"[0-9]*_[0-9]*{CACHE}")]
        paths = splits or [path for path in texts if path.parent.name == "activations"] or texts or paths
    else:
        paths = [source]
    if ending(paths[0].name) != CACHE:
        return paths
    if not (paths := [path for path in paths if layer.admits(path.absolute().parent.name)]):
        message = f"The cache is of {listed(list(layer.others))}. Give one of those as “layer”."
        raise InputError("No such layer", message, blames="layer")
    # delphi names the folder after the hook point, as in latents/layers.5, but the files may have been moved.
    if "." not in layer.name and not paths[0].absolute().match("latents/*/*"):
        layer.name = ""
    return paths


def explanation_files(source: Path, examples: list[Path], given: str | None) -> list[Path]:
    """Those in the given place, or else where Neuronpedia and delphi keep them."""
    if given:
        return files_within(Path(given), (*_JSON, ".txt"))[0] if Path(given).is_dir() else [Path(given)]
    # SOURCE/activations/batch-0.jsonl.gz, or RESULTS/latents/HOOKPOINT/0_99.safetensors
    above = (folder for path in examples for folder in path.absolute().parents[:2])
    folders = {source.absolute(), *(folder.parent for folder in above if folder.name in ("activations", "latents"))}
    found = (path for folder in sorted(folders) for path in sorted(folder.glob("explanations/[!.]*")))
    return [path for path in found if ending(path.name) in _JSON or path.match("*_latent*.txt")]
