"""What a language model expects after each word of a sentence, and what changes with some bases switched off."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from engine.core.arrays import Floats
from engine.core.errors import SettingError
from engine.core.progress import Progress
from engine.core.tables import Column, Row, Table
from engine.evaluation.steering import divergences
from engine.operations.effects.firings import Firings
from engine.operations.effects.live_run import LiveRun
from engine.operations.effects.token_names import token_name
from engine.operations.explore.cached_run import CachedRun
from engine.vectors.neighbours import highest
from engine.vectors.passages import spans_of

LISTED = 5
# Of probability. A smaller change would show as 0.
_LEAST_CHANGE = 0.0005

_COLUMNS = [Column("position", "At", "int"), Column("word", "Word"), Column("next", "Next", "list")]
_WITHOUT = [
    Column("without", "With the bases off", "list"),
    Column("changes", "Changes", "list", "The largest changes of probability, in percentage points."),
    Column("shift", "Shift", "float", "How far the whole prediction moves, in nats.", ".3f"),
]


def next_words(run: CachedRun, sentence: str, off: Sequence[int], progress: Progress) -> Table:
    """Of as much of the sentence as the model reads at once. A base that is off loses all its firings."""
    for base in off:
        run.bases().base(base)  # Refuses one that the run does not have.
    live = LiveRun(run, progress)
    live.require_language_model()
    whole = spans_of(run.rows.unit, live.splitter, sentence)
    if not whole.spans:
        raise SettingError.about("sentence", "holds no word.")
    plan = live.splitter.plan([whole], "last")
    lasts = plan.weights.argmax(axis=0)
    context = whole.only(np.flatnonzero(lasts < len(plan.windows[0])).tolist())
    firings = Firings(live, context, plan.windows[0], lasts[: len(context.spans)])
    logits = firings.prompts.plain[:, : live.splitter.token_count]

    def named(values: Floats, order: Floats, shape: str) -> list[str]:
        ids = highest(order, LISTED)
        return [
            f"{token_name(text)} {shape.format(100 * values[at])}"
            for at, text in zip(ids, live.splitter.texts(ids), strict=True)
        ]

    plain = softmax(logits, axis=1)
    rows: list[Row] = [
        {"position": position, "word": word, "next": named(plain[position], plain[position], "{:.0f}%")}
        for position, word in enumerate(context.spellings)
    ]
    if off:
        steps = firings.without_firings(np.flatnonzero(np.isin(firings.codes.col, off)))
        changed = firings.prompts.logits([steps])[0, :, : logits.shape[1]]
        for row, before, after, shift in zip(
            rows, plain, softmax(changed, axis=1), divergences(logits, changed), strict=True
        ):
            changes = named(after - before, np.abs(after - before) - _LEAST_CHANGE, "{:+.1f}")
            row |= {"without": named(after, after, "{:.0f}%"), "changes": changes, "shift": float(shift)}
    notes = [f"Only the first {len(rows):,} fit the model's window."] * (len(rows) < len(whole.spans))
    return Table(
        "next", "What the model expects next", _COLUMNS + _WITHOUT * bool(off), rows, notes + firings.notes * bool(off)
    )
