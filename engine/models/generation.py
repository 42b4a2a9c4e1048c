"""A language model's own text, and how surprising it finds a text, with steps added to its states."""

from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor
from transformers import DynamicCache

from engine.core.arrays import Floats, Ints
from engine.models.rerun import Rerun, array_of

# Gives what to add to some states, which are windows × positions × dimensions.
Steps = Callable[[Floats], Floats]


def _stepped(states: Tensor, steps: Steps | None, first: int) -> Tensor:
    """A language model parks a huge state on its first position, which is no row and so is never changed."""
    if steps is None or states.shape[1] <= first:
        return states
    later = states[:, first:]
    return torch.cat([states[:, :first], later + torch.tensor(steps(array_of(later))).to(states)], dim=1)


def continued(
    rerun: Rerun, windows: list[list[int]], steps: Steps, variants: int, temperature: float, seed: int
) -> Iterator[Ints]:
    """The next piece of each variant of each window, again and again. The windows have one length.

    States and pieces come variant by variant. A window's variants share their random draws, so that they part only
    where their steps make them.
    """
    ids, random = rerun.network.padded(windows * variants)[0], np.random.default_rng(seed)
    cache, first = DynamicCache(config=rerun.network.whole.config) if rerun.takes_cache else None, 1
    while True:
        with torch.no_grad():
            logits = rerun.logits(
                lambda states: _stepped(states, steps, first),  # noqa: B023
                lambda final: final[:, -1:],
                cache=cache,
                input_ids=ids,
            )
        scores = array_of(logits).reshape(variants, len(windows), -1)
        if temperature:  # The largest logit, once Gumbel noise is added, is a draw from the softmax.
            scores -= temperature * np.log(random.standard_exponential(scores.shape[1:], np.float32).clip(min=1e-30))
        yield (pieces := scores.argmax(axis=2).ravel())
        latest = torch.tensor(pieces[:, None], device=ids.device)
        ids, first = (torch.cat([ids, latest], dim=1), 1) if cache is None else (latest, 0)


@torch.no_grad()
def surprisals(rerun: Rerun, windows: list[list[int]], steps: Steps | None, skipped: int) -> list[Floats]:
    """For each window, the cross-entropy of each of its pieces but the first so many."""
    ids, mask = rerun.network.padded(windows)
    is_target = mask[:, skipped:].bool()
    logits = rerun.logits(
        lambda states: _stepped(states, steps, 1),
        lambda final: final[:, skipped - 1 : -1][is_target][None],
        input_ids=ids,
        attention_mask=mask,
    )
    losses = torch.nn.functional.cross_entropy(logits[0], ids[:, skipped:][is_target], reduction="none")
    return list(map(array_of, torch.split(losses, is_target.sum(dim=1).tolist())))
