"""How much of a language model's skill survives when one layer is replaced by its reconstruction."""

import numpy as np

from engine.core.errors import UserError
from engine.core.memory import is_out_of_memory
from engine.core.progress import Progress
from engine.models.extra import load_model
from engine.models.tap import Tap
from engine.operations.runs.held_out import stretches_of
from engine.operations.runs.unseen import Unseen
from engine.operations.vectors.source_model import check_model
from engine.store.items import VectorItem

# About 1,000 pieces of English. The model reads them three times.
CHARACTERS = 5_000


def measure_loss(unseen: Unseen, vectors: VectorItem, progress: Progress) -> None:
    """Add the share, and a note with the three losses, to the run's facts if its rows are one layer of such a model."""
    run, tap = unseen.run, vectors.facts.tap and Tap.from_record(vectors.facts.tap)
    if (
        not (tap and run.occurrences and vectors.facts.language_model)
        or tap.layers[1:]
        or run.item.facts.unit == "sentence"
    ):
        return
    facts, sentences, room = run.item.facts, [], CHARACTERS
    if not (coder := unseen.coder):
        facts.notes.append("The model's loss was not measured, as too few rows are left to test so many bases.")
        return
    for stretch in stretches_of(run.occurrences, unseen.rows):
        sentences.append(stretch)
        if (room := room - len(stretch)) <= 0:
            break
    try:
        model, losses = load_model(tap, progress, with_head=True), []
        check_model(vectors, model)
        progress.stage("Measuring the model's loss", 3)
        for replacement in (None, coder.reconstruct, np.zeros_like):
            losses.append(model.loss(sentences, replacement))
            progress.advance()
    except UserError as error:  # The run is good without it.
        facts.notes.append(f"The model's loss was not measured. {error.message}")
        return
    except (MemoryError, RuntimeError, OSError) as error:
        if not is_out_of_memory(error):
            raise
        facts.notes.append("The model's loss was not measured. There was not enough memory for the whole model.")
        return
    intact, rebuilt, zeroed = losses
    note = f"The model's loss is {intact:.3f} nats a piece, {rebuilt:.3f} with this layer reconstructed"
    note += f", and {zeroed:.3f} with it set to zero."
    if zeroed > intact:
        facts.loss_recovered = (zeroed - rebuilt) / (zeroed - intact)
        note += f" So {facts.loss_recovered:.1%} is recovered."
    facts.notes.append(note)
