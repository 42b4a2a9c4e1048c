"""A run with its whole model, and the way from steps among its atoms to steps in the model's states."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from engine.coding.coder import Coder
from engine.core.arrays import Floats, Ints, drawn, row_lengths, unit_rows
from engine.core.errors import InputError, SettingError, UserError
from engine.core.memory import is_out_of_memory
from engine.core.progress import Progress
from engine.evaluation.herding import typical_first
from engine.labels.random_bases import COVARIANCE, SAMPLE_ROWS, random_atoms
from engine.operations.effects.obstacles import obstacle
from engine.rows.source_model import source_model
from engine.store.items import VectorItem
from engine.store.run import Run

if TYPE_CHECKING:
    from engine.models.model import Model
    from engine.models.prompts import Prompts

# Contexts are the ends of the run's own texts. Half this length finds 3 fewer of 100 promoted tokens.
CONTEXT_PIECES = 24
# Strengths are tried on so many.
TRIAL_CONTEXTS = 4
_CHARACTERS = 20 * CONTEXT_PIECES


def excuse(error: Exception) -> str:
    """Why a figure is missing, where a run is good without it. Any other error is raised again."""
    if isinstance(error, UserError):
        return error.message
    if is_out_of_memory(error):
        return "There was not enough memory for the whole model."
    raise error


class LiveRun:
    """A direction is a step among the transformed rows, as an atom is."""

    def __new__(cls, run: Run, progress: Progress) -> "LiveRun":
        return super().__new__(_LiveTranscoder if run.item.is_transcoder else cls)

    def __init__(self, run: Run, progress: Progress) -> None:
        if error := obstacle(run.item, run.workspace.input_of(run.item, VectorItem)):
            raise error
        assert run.rows.contexts is not None
        self.run, self._occurrences = run, run.rows.contexts
        model, output = source_model(run.rows, progress, with_head=True), run.item.facts.output_hook
        self.model: Model = model.writing_at(output) if output else model
        self.rerun, self.splitter = self.model.rerun, self.model.splitter

    def rows(self, states: Floats) -> Floats:
        return unit_rows(states) if self.model.tap.unit_length else states

    def scales(self, states: Floats) -> Floats:
        """For each state, what a direction must be multiplied by to undo the scaling of its row."""
        flat = states.reshape(-1, states.shape[-1])
        scales = self.run.transform.scales(self.rows(flat)) * (row_lengths(flat) if self.model.tap.unit_length else 1)
        return np.asarray(scales, np.float32).reshape(states.shape[:-1])

    def steps(self, states: Floats, directions: Floats) -> Floats:
        """What adds these directions to the states' rows. The two broadcast together."""
        return self.scales(states)[..., None] * self.unscaled_steps(directions)

    def unscaled_steps(self, directions: Floats) -> Floats:
        return self.run.transform.directions(directions).astype(np.float32)

    def slopes(self, states: Floats, gradients: Floats) -> Floats:
        """Gradients by the directions, from gradients by the states."""
        return self.steps(states, gradients)  # The map is symmetric.

    def lengths(self, states: Floats) -> Floats:
        """Of what steps are added to."""
        return row_lengths(states)

    def residuals(self, states: Floats, coder: Coder) -> Floats:
        """The directions that a coder leaves out of these states' rows."""
        rows = self.rows(states.reshape(-1, states.shape[-1]))
        return np.asarray(coder.transform.apply(rows) - coder.decode(coder.encode(rows))).reshape(states.shape)

    @cached_property
    def _sample(self) -> tuple[Ints, Floats]:
        rows = np.sort(drawn(self.run.rows.sampled, SAMPLE_ROWS // 4, 0))
        return rows, self.run.transform.apply(self.run.rows.matrix[rows])

    @property
    def _typical(self) -> Floats:
        """A sample of what the atoms add up to."""
        return self._sample[1]

    @property
    def row_length(self) -> float:
        return float(np.median(row_lengths(self._typical)))

    def random_directions(self, count: int, seed: int) -> Floats:
        """Of length 1, and with the covariance of the rows."""
        return random_atoms(COVARIANCE, count, self._typical, np.random.default_rng(seed))

    def contexts(self, count: int, everywhere: bool = False) -> "Prompts":
        """Stretches of the run's texts that stand for all of them. They predict at their ends, or at every piece."""
        kept, key = self.model.kept_prompts, (self.run.item.id, self.model.tap, count, everywhere)
        if key not in kept:
            for other in [each for each in kept if each[0] != self.run.item.id]:
                del kept[other]
            rows, sample = self._sample
            windows, places = zip(*map(self._window, rows[typical_first(sample, count)].tolist()), strict=True)
            starts = np.cumsum([0, *map(len, windows)])
            slots = np.setdiff1d(np.arange(starts[-1]), starts) if everywhere else starts[:-1] + places
            kept[key] = self.prompts(list(windows), slots)
        return kept[key]

    def trial(self) -> "Prompts":
        """A few contexts, which predict at every piece but their first."""
        return self.contexts(TRIAL_CONTEXTS, everywhere=True)

    def _window(self, row: int) -> tuple[list[int], int]:
        """The pieces up to a row, or round it with a mask in its place, and the row's position among them."""
        own, cutter, most = self._occurrences[row], self.splitter, min(CONTEXT_PIECES, self.splitter.room)
        start = max(0, own.start - _CHARACTERS)
        if self.model.is_language_model:
            before, after = cutter.ids(own.sentence[start : own.end])[-most:], []
        else:
            before = [*cutter.ids(own.sentence[start : own.start].rstrip()), self.model.mask][-max(1, most // 2) :]
            after = cutter.ids(own.sentence[own.end : own.end + _CHARACTERS])[: most // 2]
        return cutter.window(before + after), len(cutter.prefix) + len(before) - 1

    def prompts(self, windows: list[list[int]], places: Sequence[int] | Ints) -> "Prompts":
        from engine.models.prompts import Prompts  # Loads PyTorch, which a run that is refused must not need.

        return Prompts(self.rerun, windows, np.asarray(places))

    def ids(self, prompt: str, added: int) -> list[int]:
        """The pieces of a prompt, after which the model must have room for so many more."""
        ids, room = self.splitter.ids(prompt), self.splitter.room - added
        if not ids:
            raise SettingError.about("prompt", "holds no text.")
        if len(ids) > room:
            message = f"has {len(ids):,} pieces. With {added:,} to follow, the run's window holds {max(room, 0):,}."
            raise SettingError.about("prompt", message)
        return ids

    def require_language_model(self) -> None:
        if not self.model.is_language_model:
            cause = f"The model of “{self.run.item.name}” fills in masks, and cannot continue a text."
            raise InputError("Not a language model", f"{cause} Use “attribute”, or build a run on a model like GPT-2.")


class _LiveTranscoder(LiveRun):
    """A state is a row followed by the output that it leads to, and a direction is a step in that output."""

    def rows(self, states: Floats) -> Floats:
        return states[..., : self.run.rows.dimensions]

    def _outputs(self, states: Floats) -> Floats:
        return states[..., self.run.rows.dimensions :]

    def scales(self, states: Floats) -> Floats:
        return np.ones(states.shape[:-1], np.float32)

    def unscaled_steps(self, directions: Floats) -> Floats:
        zeros = np.zeros((*directions.shape[:-1], self.run.rows.dimensions), np.float32)
        return np.concatenate([zeros, directions], axis=-1, dtype=np.float32)

    def slopes(self, states: Floats, gradients: Floats) -> Floats:
        return self._outputs(gradients)

    def lengths(self, states: Floats) -> Floats:
        return row_lengths(self._outputs(states))

    def residuals(self, states: Floats, coder: Coder) -> Floats:
        outputs = self._outputs(states)
        return outputs - coder.reconstruct(self.rows(states.reshape(-1, states.shape[-1]))).reshape(outputs.shape)

    @cached_property
    def _typical(self) -> Floats:
        return self.run.coder.decode(self.run.row_codes[self._sample[0]])
