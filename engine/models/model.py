"""A text model that turns words in their sentences into rows. Importing this loads PyTorch."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
import torch

from engine.core.arrays import Floats, Ints, Sparse, unit_rows
from engine.core.errors import InputError, SettingError
from engine.core.progress import Progress
from engine.core.threads import parallel_map, thread_count
from engine.models.context import Context
from engine.models.generation import Steps, surprisals
from engine.models.hardware import AUTOMATIC, PRECISION_NOTES, chosen_precision
from engine.models.model_files import ModelFiles
from engine.models.network import Network
from engine.models.packed_weights import pack_weights
from engine.models.pretrained import load_tokenizer
from engine.models.prompts import Prompts
from engine.models.rerun import Rerun
from engine.models.tap import Tap
from engine.models.windows import Splitter, by_length

# Attention costs the square of this, and context further away changes a word little.
DEFAULT_WINDOW = 512
ENCODER_LAYERS = 4
# Small batches waste little on padding, and stay in a core's cache.
CPU_BATCH_SLOTS, GPU_BATCH_SLOTS = 512, 8_192
TRIAL_WINDOWS = 16

_TRIAL = "They fished from the bank of the river."


# The rows that a batch adds to, what it adds in each set, and how many rows' worth that is.
Part = tuple[Ints, Floats, float]


class Model:
    """`tap` is the one given, with the hub's commit and any default layers filled in."""

    def __init__(self, tap: Tap, files: ModelFiles, whole: Any, for_sentences: bool) -> None:
        self.files, self._tokenizer = files, load_tokenizer(files)
        self._network = network = Network(whole)
        self.device: torch.device = whole.device
        self.depth, self.is_on_cpu = network.depth, self.device.type == "cpu"
        self._batch_slots = CPU_BATCH_SLOTS if self.is_on_cpu else GPU_BATCH_SLOTS
        self._size = self._window(tap.window)
        # How many pieces it reads if no window is asked for.
        self.own_length = self._window(None)
        self.splitter = Splitter(self._tokenizer, self._size, tap.start_token)
        layers = partial(self._layers, tap, for_sentences)
        trial = self.splitter.window(self.splitter.ids(_TRIAL)[: max(self.splitter.room, 4)])
        self._width = network.aim(lambda is_causal: [tap.hook] if tap.hook else layers(is_causal), trial)
        self.is_language_model = network.is_causal
        self.tap = replace(tap, model=files.name, layers=layers(network.is_causal))
        self.has_head = whole.get_output_embeddings() is not None
        self._rerun = Rerun(network) if self.has_head and len(network.sites) == 1 else None
        # Windows that it has read, for whoever will try changes on them again. They go when it does.
        self.kept_prompts: dict[tuple[object, ...], Prompts] = {}

    @property
    def dimensions(self) -> int:
        return self._width

    @property
    def window(self) -> int:
        """The most pieces that it reads at once."""
        return self._size

    @property
    def rerun(self) -> Rerun:
        """Of a model that was loaded with its head."""
        if not self._rerun:
            raise InputError("No model to change", f"A layer of {self.files.name} cannot be changed by itself.")
        return self._rerun

    @property
    def mask(self) -> int:
        """The token that a masked model fills in."""
        if self._tokenizer.mask_token_id is None:
            raise InputError("No model to change", f"{self.files.name} predicts neither a next piece nor a mask.")
        return int(self._tokenizer.mask_token_id)

    @property
    def end(self) -> int | None:
        """The token that ends a text."""
        return self._tokenizer.eos_token_id  # type: ignore[no-any-return]

    def piece_counts(self, sentences: Sequence[str]) -> Ints:
        """How much of a window each would take."""
        return self.splitter.piece_counts(sentences)

    def varied(self, tap: Tap) -> Self:
        """The same weights and layers, with this tap's start token, pooling and scaling."""
        other = copy(self)
        other.tap = replace(self.tap, start_token=tap.start_token, pooling=tap.pooling, unit_length=tap.unit_length)
        other.splitter = Splitter(self._tokenizer, self._size, tap.start_token)
        return other

    def writing_at(self, hook: str) -> Self:
        """The same, with its changes made at a transcoder's output."""
        other = copy(self)
        other._rerun = self.rerun.writing_at(hook)
        return other

    def _window(self, asked: int | None) -> int:
        positions = getattr(self._network.config, "max_position_embeddings", None) or 0
        # RoBERTa and its kin number their positions from just past the padding token.
        embeddings = getattr(self._network.body, "embeddings", None)
        unused = getattr(embeddings, "padding_idx", -1) + 1 if hasattr(embeddings, "position_embeddings") else 0
        most = min(self._tokenizer.model_max_length, positions - unused if positions > 0 else np.inf)
        if asked and asked > most:
            raise SettingError("Window too long", f"The model reads at most {most:,} pieces at once, not {asked:,}.")
        return int(asked or min(most, DEFAULT_WINDOW))

    def _layers(self, tap: Tap, for_sentences: bool, is_causal: bool) -> tuple[int, ...]:
        depth = self.depth
        if tap.layers or tap.hook:
            return tap.layers
        if for_sentences:
            return (depth,)
        if is_causal:  # Its top layers are about the next word, not this one.
            return (round(depth * 2 / 3),)
        return tuple(range(max(1, depth + 1 - ENCODER_LAYERS), depth + 1))

    def speed_up(self, sentences: Sequence[str], exact: bool = False) -> list[str]:
        """Prepare for a long text, of which these are the first lines. Returns notes on any loss of precision.

        Products are in bfloat16 from now on if the hardware has it, precision is automatic, and a trial allows it.
        """
        network = self._network
        pack_weights(network.whole)
        if network.whole.dtype != torch.float32:
            return [PRECISION_NOTES[str(network.whole.dtype).removeprefix("torch.")]]
        if not exact and chosen_precision() == AUTOMATIC:
            windows = self.splitter.plan([Context(text, []) for text in sentences]).windows[:TRIAL_WINDOWS]
            batches = by_length(np.array(list(map(len, windows))), np.arange(len(windows)), CPU_BATCH_SLOTS // 2)
            network.try_half_precision([[windows[each] for each in batch] for batch in batches])
        return [PRECISION_NOTES[AUTOMATIC]] if network.is_half else []

    def rows(self, contexts: Sequence[Context], progress: Progress | None = None) -> Floats:
        """A float32 row for each span, in order: the mean over the layers. Each advances `progress`."""
        return self.row_sets(contexts, progress)[0]  # type: ignore[no-any-return]

    def sentence_rows(self, sentences: Sequence[str], progress: Progress | None = None) -> Floats:
        """A row for each sentence, pooled as the tap says."""
        return self.row_sets([Context(text, []) for text in sentences], progress, by_sentence=True)[0]  # type: ignore[no-any-return]

    def row_sets(
        self, contexts: Sequence[Context], progress: Progress | None, by_sentence: bool = False, by_layer: bool = False
    ) -> Floats:
        """Sets × rows × dimensions, with a set for each layer if `by_layer`, or else one for their mean."""
        pooling = self.tap.pooling or (self.files.sentence_pooling if by_sentence else "mean")
        plan = self.splitter.plan(contexts, pooling, by_sentence)
        batches = list(plan.batches(self._batch_slots))
        shape = len(self.tap.layers) if by_layer else 1, plan.weights.shape[1]
        return self._summed(partial(self._run, by_layer=by_layer), batches, len(batches), shape, progress)

    def _summed(
        self,
        run: Callable[[Any], Part],
        batches: Iterable[Any],
        count: int,
        shape: tuple[int, int],
        progress: Progress | None,
    ) -> Floats:
        """What so many batches give, as sets × rows of this shape."""
        sets = np.zeros((*shape, self.dimensions), np.float32)
        # A batch for each core is faster than all cores on each batch.
        is_shared_out = self.is_on_cpu and count > 1
        with _torch_threads(1 if is_shared_out else thread_count()):
            for rows, parts, share in (parallel_map if is_shared_out else map)(run, batches):
                sets[:, rows] += parts
                if progress:
                    progress.advance(share)
        return np.array([unit_rows(each) for each in sets]) if self.tap.unit_length else sets

    def _run(self, batch: tuple[list[list[int]], Sparse], by_layer: bool) -> Part:
        windows, weights = batch
        states = self._network.states(windows)
        rows = np.unique(weights.indices)
        weights = weights[:, rows].T
        sets = states if by_layer or len(states) == 1 else [torch.stack(states).mean(dim=0)]
        parts = np.array([weights @ each.cpu().numpy() for each in sets])
        if not np.isfinite(parts).all():
            advice = "If it ran in float16, set “precision” to bfloat16 or float32. Else its weights are damaged."
            raise InputError("The model overflowed", f"{self.files.name} gave states that are not numbers. {advice}")
        return rows, parts, float(weights.sum())

    def loss(self, sentences: Sequence[str], steps: Steps | None = None) -> float:
        """A language model's mean cross-entropy of each next piece, with steps added to its states."""
        windows = self.splitter.plan([Context(text, []) for text in sentences]).windows
        losses = np.concatenate([[], *self.surprisals([each for each in windows if each[1:]], steps=steps)])
        return float(losses.sum() / max(1, len(losses)))

    def surprisals(self, windows: list[list[int]], skipped: int = 1, steps: Steps | None = None) -> list[Floats]:
        """For each window, the cross-entropy of each of its pieces but the first so many."""
        found: dict[int, Floats] = {}
        for batch in by_length(np.array(list(map(len, windows))), np.arange(len(windows)), CPU_BATCH_SLOTS):
            losses = surprisals(self.rerun, [windows[each] for each in batch], steps, skipped)
            found |= zip(batch.tolist(), losses, strict=True)
        return [found[each] for each in range(len(windows))]


@contextmanager
def _torch_threads(most: int) -> Iterator[None]:
    """Threads that start inside the block inherit the limit. A notebook gets its own setting back afterwards."""
    before = torch.get_num_threads()
    torch.set_num_threads(min(most, before))
    try:
        yield
    finally:
        torch.set_num_threads(before)
