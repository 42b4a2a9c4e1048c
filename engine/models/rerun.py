"""The one way to run a whole model with the states at one site changed."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from copy import copy
from inspect import signature
from typing import Any, Self

from torch import Tensor, cat, nn

from engine.core.arrays import Floats
from engine.core.errors import InputError
from engine.models.network import Network
from engine.models.packed_weights import pack_weights
from engine.models.sites import Site, blocks_of, named_site

# From states to states. Both are windows × positions × dimensions.
Change = Callable[[Tensor], Tensor]


class Rerun:
    """For a network that has its output layer and one site. One thread may use it at a time."""

    def __init__(self, network: Network) -> None:
        self.network, (self._site,) = network, network.sites
        blocks = blocks_of(network.body, network.depth)
        first = _first_changed(self._site, blocks, network.body)
        # No change reaches these, so what leaves them can be kept from one run to the next.
        self._below, self.entrance = blocks[:first], Site(blocks[first], is_input=True) if first else None
        self._head = Site(network.whole.get_output_embeddings(), is_input=True)
        # transformers is renaming this argument. Recurrent models, such as Mamba, keep their past in other ways.
        arguments = signature(network.whole.forward).parameters
        self._cache_name = "cache" if "cache" in arguments else "past_key_values"
        self.takes_cache = self._cache_name in arguments and "cache_params" not in arguments
        pack_weights(network.whole.requires_grad_(False))
        # How many weights the blocks that must run again have.
        self.weights_above = sum(each.numel() for block in blocks[first:] for each in block.parameters())
        self._output: Site | None = None

    def writing_at(self, hook: str) -> Self:
        """For a transcoder. A state is then the site's followed by this later place's, and only the latter changes."""
        other = copy(self)
        other._output = named_site(self.network.body, self.network.depth, hook)
        return other

    def logits(
        self, change: Change, pick: Change, entering: Tensor | None = None, cache: Any = None, **inputs: Any
    ) -> Tensor:
        """Float32 logits of the final states that `pick` gives. The inputs are the model's own.

        `entering` is what passed `entrance` when the same pieces were run before. It spares the blocks below.
        `cache` holds the keys and values of earlier pieces, and gains those of these.
        """
        reached: list[Tensor] = []
        inputs |= {} if cache is None else {self._cache_name: cache}

        def visit(states: Tensor) -> Tensor:
            reached.append(states)
            return states if self._output else change(states)

        def visit_output(states: Tensor) -> Tensor:
            inputs = reached[-1].to(states)
            return change(cat([inputs, states], dim=-1))[..., inputs.shape[-1] :]

        with ExitStack() as stack:
            if self.entrance and entering is not None:
                stack.enter_context(_skipped(self._below, entering))
                stack.enter_context(self.entrance.watch(lambda _: entering))
            stack.enter_context(self._site.watch(visit))
            if self._output:
                stack.enter_context(self._output.watch(visit_output))
            stack.enter_context(self._head.watch(lambda final: pick(final).to(final.dtype)))
            logits: Tensor = self.network.whole(use_cache=cache is not None, **inputs).logits
        if not reached:
            raise InputError("Cannot run the model", "Its output does not pass through this layer. Take a lower one.")
        return logits.float()


def array_of(tensor: Tensor) -> Floats:
    return tensor.detach().float().cpu().numpy()


def _first_changed(site: Site, blocks: list[nn.Module], body: nn.Module) -> int:
    """The first block that must run again."""
    for number, block in enumerate(blocks):
        if site.module in block.modules():
            return min(number + (site.module is block and not site.is_input), len(blocks) - 1)
    return len(blocks) - 1 if site.module is body and blocks else 0


@contextmanager
def _skipped(blocks: list[nn.Module], output: Tensor) -> Iterator[None]:
    for block in blocks:
        block.forward = lambda *_, **__: output
    try:
        yield
    finally:
        for block in blocks:
            del block.forward
