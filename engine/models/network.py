"""Running a network on batches of windows, no further and no more precisely than the wanted states need."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import torch
from torch import Tensor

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
        self.config = whole.config.get_text_config()
        self.depth = int(self.config.num_hidden_layers)
        self.is_causal = whole.can_generate() or any(getattr(each, "is_causal", False) for each in self.body.modules())
        self.is_half = False
        self._local = threading.local()
        self._places: Sequence[int | str] = ()
        self.sites: list[Site] = []

    def aim(self, places: Sequence[int | str], trial: list[list[int]]) -> None:
        """Choose the layers, or the hook, that `states` gives. Call it once."""
        if any(isinstance(place, int) and place > self.depth for place in places):
            raise SettingError("No such layer", f"The model has layers 0 to {self.depth}, not {max(places)}.")
        self._places, usual = places, layer_sites(self.body, self.depth)
        try:
            if isinstance(hook := places[0], str):
                self._attach([named_site(self.body, self.depth, hook)])
                self.states(trial)
            elif usual:
                plain = self.states(trial)
                self._attach([usual[int(layer)] for layer in places])
                # A few architectures change the states between their blocks. Those are run whole.
                if not self._gives(plain, trial):
                    self.sites = []
        except (TypeError, ValueError, AttributeError, KeyError, IndexError) as error:
            message = f"It gives no state for each piece of a text there ({error})."
            raise InputError("Cannot run the model", message) from error

    def _attach(self, sites: list[Site]) -> None:
        self.sites = sites
        for number, site in enumerate(sites):
            site.watch(partial(_record, self._local, len(sites), number))

    def _gives(self, expected: list[Tensor], trial: list[list[int]]) -> bool:
        with suppress(IndexError, KeyError):
            return all(map(partial(torch.allclose, rtol=1e-3, atol=1e-4), self.states(trial), expected))
        return False

    def states(self, windows: list[list[int]]) -> list[Tensor]:
        """For each place, float32 slots × dimensions, without the padding."""
        ids, mask = self.padded(windows)
        self._local.seen = seen = dict[int, Tensor]() if self.sites else None
        try:
            with torch.inference_mode(), self.precision(), suppress(_EnoughError):
                output = self.body(input_ids=ids, attention_mask=mask, output_hidden_states=not self.sites)
        finally:
            self._local.seen = None
        if seen is None:
            return [output.hidden_states[layer][mask.bool()].float() for layer in self._places]
        return [seen[number].flatten(2)[mask.bool()].float() for number in range(len(self.sites))]

    def precision(self) -> torch.autocast:
        return torch.autocast(self.whole.device.type, torch.bfloat16, enabled=self.is_half, cache_enabled=False)

    def try_half_precision(self, trial: list[list[int]]) -> None:
        """Use bfloat16 products from now on, if the hardware has them and they change next to nothing."""
        if self.whole.dtype == torch.float32 and _has_bfloat16(self.whole.device):
            exact, self.is_half = self.states(trial), True
            cosines = map(torch.nn.functional.cosine_similarity, exact, self.states(trial))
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
