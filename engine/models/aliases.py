"""TransformerLens's short names for models, such as gpt2-small, which autoencoders' files use."""

import json
import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path

# How the hub spells the families that have most autoencoders. It moved its oldest models under an organisation.
_FAMILIES = {
    r"gpt2(?:-small)?": "openai-community/gpt2",
    r"(gpt2-(?:medium|large|xl))": r"openai-community/\1",
    r"distill?-?gpt2": "distilbert/distilgpt2",
    r"((?:pythia|gpt-neo)-\d[\w.-]*)": r"EleutherAI/\1",
    r"(gemma-\d[\w.-]*)": r"google/\1",
    r"qwen(3-[\d.]+)b": r"Qwen/Qwen\1B",
    r"(Qwen\d[\w.-]*)": r"Qwen/\1",
    r"((?:Meta-)?Llama-3[\w.-]*)": r"meta-llama/\1",
    r"(gpt-oss-\d+b)": r"openai/\1",
    r"mistral-7b": "mistralai/Mistral-7B-v0.1",
}


def hub_name(name: str) -> str:
    """The ORG/MODEL that an alias stands for. Any other name stays as it is."""
    name = _installed_aliases().get(name.lower(), name)
    return next((found.expand(full) for short, full in _FAMILIES.items() if (found := re.fullmatch(short, name))), name)


@cache
def _installed_aliases() -> dict[str, str]:
    """TransformerLens's own table, if it is here. Importing the library would take seconds."""
    library = find_spec("transformer_lens")
    path = library and library.origin and Path(library.origin).parent / "tools/model_registry/data/model_aliases.json"
    if not (path and path.is_file()):
        return {}
    table = json.loads(path.read_bytes())["aliases"]
    # Some files give a model's own name without its organisation.
    return {alias.lower(): full for full, aliases in table.items() for alias in (full.rpartition("/")[2], *aliases)}
