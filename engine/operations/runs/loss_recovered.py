"""How much of a language model's skill survives when one layer is replaced by its reconstruction."""

from copy import deepcopy

import numpy as np

from engine.coding.coder import Coder
from engine.core.progress import Progress
from engine.operations.effects.live_run import LiveRun, excuse
from engine.operations.runs.transcoder_fit import trial_texts
from engine.operations.runs.unseen import Unseen


def add_loss(unseen: Unseen, progress: Progress) -> None:
    """If a saved run is on one layer of such a model, add the share to its facts, and a note with the three losses.

    This comes after the run is saved, since loading a whole model may get the process killed.
    """
    workspace, item, origin = unseen.run.workspace, unseen.run.item, unseen.run.rows.word_model
    if not (origin and origin.is_language_model) or origin.tap.layers[1:]:
        return
    saved = deepcopy(item)
    item.facts.loss_recovered, note = _share_and_note(unseen, progress)
    item.facts.notes.append(note)
    with workspace.transaction():
        if not workspace.has_changed(saved):
            workspace.update(item)


def _share_and_note(unseen: Unseen, progress: Progress) -> tuple[float | None, str]:
    if not (coder := unseen.coder):
        return None, "The model's loss was not measured, as too few rows are left to test so many bases."
    try:
        intact, rebuilt, zeroed = _losses(unseen, coder, progress)
        if unseen.run.item.is_transcoder:  # Now that the whole model is loaded.
            unseen.run.item.facts.explained_variance = unseen.explained_variance()
    except Exception as error:
        return None, f"The model's loss was not measured. {excuse(error)}"
    note = f"The model's loss is {intact:.3f} nats a piece, {rebuilt:.3f} with this layer reconstructed"
    note += f", and {zeroed:.3f} with it set to zero."
    if zeroed <= intact:
        return None, note
    share = (zeroed - rebuilt) / (zeroed - intact)
    return share, f"{note} So {share:.1%} is recovered."


def _losses(unseen: Unseen, coder: Coder, progress: Progress) -> list[float]:
    sentences = trial_texts(unseen.run.rows, unseen.rows)
    live, losses = LiveRun(unseen.run, progress), []
    progress.stage("Measuring the model's loss", 3)
    for steps in (None, lambda states: -live.steps(states, live.residuals(states, coder)), np.negative):
        losses.append(live.model.loss(sentences, steps))
        progress.advance()
    return losses
