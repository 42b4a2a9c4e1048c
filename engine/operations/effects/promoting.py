"""Measuring which tokens a base raises and lowers."""

import numpy as np

from engine.core.arrays import Floats, Ints, unit_rows
from engine.core.progress import Progress
from engine.core.threads import blocks
from engine.operations.effects.live_run import LiveRun
from engine.store.promoted import CONTEXTS, LOWERED, RAISED, Promoted, stored_promoted
from engine.store.run import Run

# The length of the step, as a share of the state's.
STEP = 0.5
# Enough to tell a share of 3%.
RANDOM_DIRECTIONS = 300
# Unasked, all bases are measured on as many contexts as so many multiplications allow: a minute's on two cores.
BUDGET, GPU_SPEED, FEWEST_CONTEXTS = 1e13, 100, 8
UNSAID_SHARE = 0.02
_BLOCK = 255


def rises(live: LiveRun, directions: Floats, contexts: int) -> Floats:
    """Directions × tokens: the mean rise of each token's logit, beyond that of the average token."""
    prompts, steps = live.contexts(contexts), STEP * unit_rows(live.unscaled_steps(directions))
    found = prompts.mean_rises(steps, live.lengths(prompts.states[prompts.places]))
    found = found[:, : live.splitter.token_count]  # An output layer may be padded.
    return np.asarray(found - found.mean(axis=1, keepdims=True))


def measure(live: LiveRun, directions: Floats, contexts: int, progress: Progress) -> Promoted:
    progress.stage("Measuring what bases promote", len(directions))
    ids, values = [], []
    for block in blocks(len(directions), _BLOCK):
        found = rises(live, directions[block], contexts)
        ids.append(np.hstack([_highest(found, RAISED), _highest(-found, LOWERED)]).astype(np.int32))
        values.append(np.take_along_axis(found, ids[-1], axis=1))
        progress.advance(len(found))
    used = np.unique(np.vstack(ids)).tolist()
    tokens = dict(zip(used, live.splitter.texts(used), strict=True))
    usual = live.contexts(contexts).plain.mean(axis=0)[: live.splitter.token_count]
    unsaid = np.flatnonzero(usual < np.quantile(usual, UNSAID_SHARE))
    return Promoted(np.vstack(ids), np.vstack(values), tokens, unsaid, contexts)


def _highest(values: Floats, count: int) -> Ints:
    count = min(count, values.shape[1])
    chosen = np.argpartition(values, -count, axis=1)[:, -count:]
    return np.take_along_axis(chosen, np.argsort(-np.take_along_axis(values, chosen, axis=1), axis=1), axis=1)


def measure_all(live: LiveRun, spares_time: bool, progress: Progress) -> Promoted | None:
    """Of every base and then of random directions, unless that would take long."""
    directions, contexts = np.vstack([live.run.dictionary, live.random_directions(RANDOM_DIRECTIONS, 0)]), CONTEXTS
    if spares_time:
        cost = len(directions) * live.rerun.weights_above * live.contexts(FEWEST_CONTEXTS).slots_run
        contexts = min(CONTEXTS, int(BUDGET * (1 if live.model.is_on_cpu else GPU_SPEED) / max(cost, 1)))
    return measure(live, directions, contexts, progress) if contexts >= FEWEST_CONTEXTS else None


def promoted_by(run: Run, base: int, progress: Progress) -> tuple[Promoted, int]:
    """What a base promotes, and its row there. The model is run unless that was stored from all the contexts."""
    if (stored := stored_promoted(run.item.folder)) and not stored.is_rough:
        return stored, base
    return measure(LiveRun(run, progress), run.dictionary[[base]], CONTEXTS, progress), 0
