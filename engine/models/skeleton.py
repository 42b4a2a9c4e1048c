"""What a model's configuration alone can settle, before any weights are fetched. Importing this loads PyTorch."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import torch
import transformers

from engine.core.errors import InputError
from engine.models.network import Network
from engine.models.pretrained import SAFELY
from engine.models.sites import named_site


def check_hooks(model: str, config_file: Path, hooks: Iterable[str]) -> None:
    """Raise unless transformers can build the model, and it has these places."""
    try:
        config = transformers.AutoConfig.from_pretrained(config_file.parent, **SAFELY)
        kind: Any = transformers.AutoModel
        with torch.device("meta"):
            network = Network(kind.from_config(config, trust_remote_code=False))
    except (ValueError, OSError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError("Cannot load the model", f"transformers cannot build {model}: {cause}") from error
    for hook in hooks:
        named_site(network.body, network.depth, hook)
