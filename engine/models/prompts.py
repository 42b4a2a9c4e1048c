"""Windows that a model has read once, and what it predicts from them when steps are added to their states."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from copy import copy
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import DynamicCache

from engine.core.arrays import Floats, Ints
from engine.core.threads import blocks
from engine.models.rerun import Change, Rerun, array_of

# The positions of one pass, and the branches of each window in one. More would not stay in a processor's cache.
SLOTS, BRANCHES = 1_024, 16


class Prompts:
    """A slot is one position of one window, counted through all the windows in order.

    Predictions are read at the slots `places`: of the next piece or, in a masked model, of the piece that is there.
    """

    def __init__(self, rerun: Rerun, windows: list[list[int]], places: Ints) -> None:
        self._rerun, self.places = rerun, places
        self._ids, self._mask = rerun.network.padded(windows)
        # The window and position of each slot, and of each place.
        self._slots = self._mask.nonzero().T
        self._window, self._position = self._slots[:, places]
        self._variants = max(1, SLOTS // self._ids.numel())
        self._entering: Tensor | None = None
        seen: dict[str, Tensor] = {}
        with torch.no_grad(), ExitStack() as stack:
            if rerun.entrance:
                stack.enter_context(rerun.entrance.watch(lambda states: seen.setdefault("entering", states)))
            plain = self._run(lambda states: seen.setdefault("site", states), 1)
        self._entering, self._plain = seen.get("entering"), plain
        # Slots × dimensions, and places × tokens.
        self.states, self.plain = array_of(seen["site"][self._mask.bool()]), array_of(plain[0])
        if not _gives(lambda: self._run(lambda states: states, 1), plain):
            self._entering = None  # A few architectures pass more than states from block to block.

    def _run(self, change: Change, variants: int, pooled: Change = lambda states: states) -> Tensor:
        """Variants × places × tokens."""

        def repeated(each: Tensor) -> Tensor:
            return each.repeat(variants, *[1] * (each.ndim - 1))

        def pick(final: Tensor) -> Tensor:
            return pooled(final.reshape(variants, -1, *final.shape[1:])[:, self._window, self._position])

        entering = None if self._entering is None else repeated(self._entering)
        ids, mask = repeated(self._ids), repeated(self._mask)
        return self._rerun.logits(change, pick, entering, input_ids=ids, attention_mask=mask)

    def _with(self, steps: Tensor, slots: Ints | slice, pooled: Change = lambda states: states) -> Tensor:
        """`steps` is variants × these slots × dimensions."""
        padded = steps.new_zeros(len(steps), *self._ids.shape, steps.shape[2])
        padded[:, self._slots[0, slots], self._slots[1, slots]] = steps
        return self._run(lambda states: states + padded.flatten(0, 1).to(states), len(steps), pooled)

    def _tensor(self, array: Floats) -> Tensor:
        return torch.tensor(array, dtype=torch.float32, device=self._ids.device)

    def _each(self, steps: Sequence[Floats]) -> Iterator[Tensor]:
        parts = blocks(len(steps), self._variants)
        return (self._with(self._tensor(np.stack(steps[part])), slice(None)) for part in parts)

    @torch.no_grad()
    def logits(self, steps: Sequence[Floats]) -> Floats:
        """Variants × places × tokens. Each variant's steps are slots × dimensions."""
        return array_of(torch.cat(list(self._each(steps))))

    @torch.no_grad()
    def log_probabilities(self, steps: Sequence[Floats], tokens: Sequence[int]) -> Floats:
        """For each variant, of these tokens together. Each place has one."""
        chosen = [each.log_softmax(2)[:, range(len(tokens)), tokens].sum(dim=1) for each in self._each(steps)]
        return np.concatenate([[], *map(array_of, chosen)])

    def gradient(self, weights: Floats) -> Floats:
        """Slots × dimensions: how a weighted sum of the logits, with weights like `plain`, follows the states."""
        with torch.enable_grad():
            steps = self._tensor(np.zeros_like(self.states)).requires_grad_()
            total = (self._with(steps[None], slice(None))[0] * self._tensor(weights)).sum()
            return array_of(torch.autograd.grad(total, steps)[0])

    @property
    def slots_run(self) -> int:
        """How many positions of each window `mean_rises` must run for a direction."""
        return 1 if self._cache else self._ids.shape[1]

    @torch.no_grad()
    def mean_rises(self, directions: Floats, scales: Floats) -> Floats:
        """Directions × tokens: how far the logits rise, on average, when a direction is added at the places alone.

        Each window has one place, at its end unless the model is masked. `scales` multiplies the step at each.
        """
        # The mean of the logits is the logits of the mean state, unless the model caps them.
        is_capped = getattr(self._rerun.network.config, "final_logit_softcapping", None)
        pooled: Change = (lambda states: states) if is_capped else (lambda states: states.float().mean(1, keepdim=True))
        steps = self._tensor(np.r_[directions[:1] * 0, directions])[:, None] * self._tensor(scales)[:, None]
        if self._cache:
            parts = (self._branched(each, self._cache, pooled) for each in torch.split(steps, BRANCHES))
        else:
            parts = (self._with(each, self.places, pooled) for each in torch.split(steps, self._variants))
        means = torch.cat([each.mean(dim=1) for each in parts])
        return array_of(means[1:] - means[0])

    def _branched(self, steps: Tensor, cache: Any, pooled: Change = lambda states: states) -> Tensor:
        """Like `_with` at the places. Each variant is one more position of its window, which sees only the past."""
        count, width, device = len(steps), self._ids.shape[1], self._ids.device
        sees_past = (torch.arange(width, device=device) < self._position[:, None, None]).expand(-1, count, -1)
        sees_itself = torch.eye(count, dtype=torch.bool, device=device).expand(len(sees_past), -1, -1)
        kind = self._rerun.network.whole.dtype
        mask = torch.where(torch.cat([sees_past, sees_itself], 2), 0, torch.finfo(kind).min).to(kind)
        own, positions = copy(cache), self._position[:, None].expand(-1, count)
        own.layers = list(map(copy, cache.layers))  # A run adds to them.
        return self._rerun.logits(
            lambda states: states + steps.transpose(0, 1).to(states),
            lambda final: pooled(final.transpose(0, 1)),
            None if self._entering is None else self._entering[self._window[:, None], positions],
            own,
            input_ids=self._ids[self._window[:, None], positions],
            attention_mask=mask[:, None],
            position_ids=positions,
        )

    @cached_property
    def _cache(self) -> Any:
        """The windows' keys and values, if branching from them gives the right logits. It does not with ALiBi."""
        cache = DynamicCache()

        def branched() -> Tensor:
            inputs = {"input_ids": self._ids, "attention_mask": self._mask}
            self._rerun.logits(lambda states: states, lambda final: final[:1, :1], cache=cache, **inputs)
            return self._branched(self._tensor(np.zeros((2, len(self.places), self.states.shape[1]))), cache)[1:]

        return cache if self._rerun.network.is_causal and _gives(branched, self._plain) else None


def _gives(run: Callable[[], Tensor], expected: Tensor) -> bool:
    """Whether a short cut gives these logits, up to the rounding of half precision."""
    with suppress(TypeError, ValueError, AttributeError, KeyError, IndexError, RuntimeError), torch.no_grad():
        found = run()
        return found.shape == expected.shape and bool((found - expected).std(-1).max() < 0.02 * expected.std(-1).min())
    return False
