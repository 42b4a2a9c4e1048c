"""Features that are each known only in their own examples."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from engine.coding.features.explanations import Explanations
from engine.coding.features.features import CHECKED, Features, FitCheck
from engine.coding.features.kept import MOST_TOKENS, KeptExamples
from engine.coding.features.layers import LayerChoice
from engine.coding.features.pieces import Pieces
from engine.coding.features.records import FORM, at_fault, example_of, feature_of, layer_of, read_records
from engine.core.errors import InputError
from engine.core.progress import Progress
from engine.core.text import counted, listed


def read_examples(
    paths: Sequence[Path],
    pieces: Pieces,
    layer: LayerChoice,
    explanations: Explanations,
    check: FitCheck,
    progress: Progress,
) -> Features:
    """Any explanations among them go to `explanations`."""
    kept, first, notes, count, zeroed = KeptExamples(), list[list[int]](), list[str](), 0, 0
    # The last file comes first, since it soonest shows a second layer or too many features.
    for place, record in (each for path in (paths[-1], *paths[:-1]) for each in read_records(path, progress)):
        is_example = "tokens" in record or bool(record.get("values"))
        if not (is_example or "explanation" in record) or not layer.admits(layer_of(record)):
            continue
        with at_fault(place):
            explanations.add(feature := feature_of(record), record.get("explanation"))
            tokens, values = example_of(record) if is_example else ([], np.zeros(0))
        inner = pieces.inner(numbers := pieces.numbers(tokens))
        if not (numbers := numbers[inner]):
            continue
        zeroed += len(numbers) - int(np.count_nonzero(values[inner] >= 0))
        kept.add(feature, np.array(numbers, np.int32), np.fmax(values[inner], 0))
        if (count := count + 1) <= CHECKED:
            first.append(numbers)
            notes += check(first, "") if count == CHECKED else []
    if not count:
        found = f"They are of {listed(list(layer.others))}. Give one of those as “layer”." if layer.others else FORM
        raise InputError("No examples", f"No example was read. {found}")
    notes += check(first, "") if count < CHECKED else []
    progress.stage("Choosing examples")
    kept.thin()
    bases, (window, most) = kept.bases, kept.limits
    if kept.is_cut:
        sample = f"up to {most:,} examples of each feature, drawn at random, and " if most < MOST_TOKENS else ""
        notes.append(f"Kept {sample}at most {window:,} tokens round each example's peak.")
    notes += [f"Took {counted(zeroed, 'value')} below 0, or null, as 0."] if zeroed else []
    return Features(kept.pieces(), kept.codes(), np.unique(bases).tolist(), bases, notes)
