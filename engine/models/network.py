"""Running a network on batches of windows, no further and no more precisely than the wanted states need."""

import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.utils.hooks import RemovableHandle

from engine.core.errors import InputError, SettingError
from engine.models.sites import Site, layer_sites, named_site

# Half precision is used only if it leaves no state of a trial batch further than this from float32's.
MIN_COSINE = 0.9995


class _EnoughError(Exception):
    """Every wanted state has been seen, so the layers above need not run."""


class Network:
    """Gives the states at some layers, or at one named hook. Several threads may use it at once."""

    def __init__(self, whole: Any) -> None:
        self.whole = whole
        self.body = whole.get_encoder() if whole.config.is_encoder_decoder else whole.base_model
        self.config = self.body.config.get_text_config()
        self.depth = int(self.config.num_hidden_layers)
        # PyTorch's own attention cannot cap its scores, as Gemma 2 does, and transformers before 5.23 ignores that.
        if any(getattr(each, "attn_logit_softcapping", None) for each in self.body.modules()):
            whole.set_attn_implementation("eager")
        self.is_causal = self.is_half = False
        self._local = threading.local()
        self._places: Sequence[int | str] = range(self.depth + 1)
        self.sites: list[Site] = []
        self._handles: list[RemovableHandle] = []

    def aim(self, choose: Callable[[bool], Sequence[int | str]], window: list[int]) -> int:
        """Settle which layers, or which hook, `states` gives, and return their width. Call it once.

        `choose` names them, once it is told whether the network is causal. `window` is a trial text.
        """
        half = len(window) // 2
        trial = [window, window[:half] + [window[half - 1]] * (len(window) - half), window[:half]]
        try:
            plain = self.states(trial)
            # It is causal if a text's end leaves the states of its start alone. No attribute says so reliably.
            # Rounding grows from layer to layer, so the lowest is held to more.
            starts = [(each[:half], each[len(window) :][:half]) for each in plain]
            self.is_causal = self._agree(*starts[1], roundings=1 / 32) and self._agree(*starts[-1])
            self._places = places = choose(self.is_causal)
            if isinstance(hook := places[0], str):
                self._attach([named_site(self.body, self.depth, hook)])
                return self.states(trial)[0].shape[1]
            if (last := max(layers := list(map(int, places)))) > self.depth:
                raise SettingError("No such layer", f"The model has layers 0 to {self.depth}, not {last}.")
            for sites in layer_sites(self.body, self.depth):
                self._attach([sites[layer] for layer in layers])
                if self._gives([plain[layer] for layer in layers], trial):
                    break
                self._attach([])  # A few architectures change the states between their blocks. Those are run whole.
            return plain[last].shape[1]
        except (TypeError, ValueError, AttributeError, KeyError, IndexError) as error:
            message = f"It gives no state for each piece of a text there ({error})."
            raise InputError("Cannot run the model", message) from error

    def _agree(self, states: Tensor, others: Tensor, roundings: float = 4) -> bool:
        tolerance = max(1e-4, roundings * torch.finfo(self.whole.dtype).eps)
        distances = (states - others).norm(dim=1) / others.norm(dim=1).clamp(min=1e-30)
        return bool(distances.mean() < tolerance)

    def _attach(self, sites: list[Site]) -> None:
        for handle in self._handles:
            handle.remove()
        self.sites = sites
        self._handles = [site.watch(partial(_record, self._local, len(sites), n)) for n, site in enumerate(sites)]

    def _gives(self, expected: list[Tensor], trial: list[list[int]]) -> bool:
        with suppress(IndexError, KeyError, RuntimeError):
            return all(map(self._agree, self.states(trial), expected))
        return False

    def states(self, windows: list[list[int]]) -> list[Tensor]:
        """For each place, float32 slots × dimensions, without the padding."""
        ids, mask = self.padded(windows)
        # Padding lies on the right, where a causal network never looks, and attention is quicker without a mask.
        inputs = {"use_cache": False} if self.is_causal else {"attention_mask": mask}
        self._local.seen = seen = dict[int, Tensor]() if self.sites else None
        try:
            with torch.inference_mode(), self.precision(), suppress(_EnoughError):
                output = self.body(input_ids=ids, output_hidden_states=not self.sites, **inputs)
        finally:
            self._local.seen = None
        if seen is None:
            return [output.hidden_states[layer][mask.bool()].float() for layer in self._places]
        return [seen[number].flatten(2)[mask.bool()].float() for number in range(len(self.sites))]

    def precision(self) -> AbstractContextManager[Any]:
        kind = self.whole.device.type
        return torch.autocast(kind, torch.bfloat16, cache_enabled=False) if self.is_half else nullcontext()

    def try_half_precision(self, batches: list[list[list[int]]]) -> None:
        """Use bfloat16 products from now on, if the hardware has them and they change next to nothing."""

        def states() -> list[Tensor]:
            return [each for batch in batches for each in self.states(batch)]

        if self.whole.dtype == torch.float32 and _has_bfloat16(self.whole.device):
            exact, self.is_half = states(), True
            cosines = map(torch.nn.functional.cosine_similarity, exact, states())
            self.is_half = all(bool(each.min() > MIN_COSINE) for each in cosines)

    def padded(self, windows: list[list[int]]) -> tuple[Tensor, Tensor]:
        """The pieces, filled up on the right, and a mask of those that are real."""
        width, filler = max(map(len, windows)), getattr(self.config, "pad_token_id", None) or 0
        ids = [window + [max(filler, 0)] * (width - len(window)) for window in windows]
        mask = [[1] * len(window) + [0] * (width - len(window)) for window in windows]
        return torch.tensor(ids, device=self.whole.device), torch.tensor(mask, device=self.whole.device)


def _record(local: threading.local, wanted: int, number: int, states: Tensor) -> Tensor:
    """Not a method, since a hook that held the network would keep its weights in memory after their last use."""
    if (seen := getattr(local, "seen", None)) is not None:
        seen[number] = states
        if len(seen) == wanted:
            raise _EnoughError
    return states


def _has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    features = torch.cpu.get_capabilities() if hasattr(torch.cpu, "get_capabilities") else {}
    return device.type == "cpu" and any(features.get(name) for name in ("avx512_bf16", "amx_bf16"))
