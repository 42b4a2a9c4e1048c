"""The `steer` operation: a model's text as it is, with bases added, and with a random direction added."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from engine.core.arrays import Floats, Ints, row_lengths
from engine.core.errors import SettingError
from engine.core.progress import Progress
from engine.core.tables import Column, Row, Table, mark
from engine.core.text import counted
from engine.evaluation.steering import divergences, strength_for
from engine.operations.effects.goals import Goal, of_bases, of_concept
from engine.operations.effects.live_run import LiveRun
from engine.operations.effects.settings import VARIANTS, SteerSettings
from engine.operations.explore.cached_run import open_run
from engine.operations.runs.listing import BASE, LABEL, LEADS_TO
from engine.store.items import RunItem
from engine.store.workspace import Workspace

# How far the automatic strength moves a prediction, in nats. With much more, a small model starts to repeat itself.
FLUENT = 0.3
# No step that is sought is longer than so many rows.
_LONGEST = 10

_VARIANT, _TEXT = Column("variant", "Variant"), Column("text", "Text", marks="marks", wraps=True)
_SCORES = [
    Column("wanted", "Wanted", "float", "How many different wanted words a continuation has.", ".2f"),
    Column("perplexity", "Perplexity", "float", "How surprising the unchanged model finds the text.", ".1f"),
    Column("marks", "marks", "list", hidden=True),
]
_STRENGTH = Column("strength", "Strength", "bar", "The activation that is added at every piece.", ".3g")


def effect_of(live: LiveRun, direction: Floats) -> float:
    """How far adding it at every piece moves the model's predictions on the run's texts, in nats."""
    trial = live.trial()
    steps = np.zeros_like(trial.states)
    steps[trial.places] = live.steps(trial.states[trial.places], direction)
    return float(divergences(trial.plain, trial.logits([steps])[0]).mean())


def fitted_strength(live: LiveRun, direction: Floats, effect: float) -> float:
    """What a direction must be multiplied by to have this effect."""
    if not (length := float(row_lengths(direction))) or not effect:
        return 0
    row = live.row_length / length
    guess = row * 0.5 * (effect / FLUENT) ** 0.5
    return strength_for(lambda strength: effect_of(live, strength * direction), effect, guess, _LONGEST * row)


def continuations(
    live: LiveRun, prompts: list[list[int]], directions: Floats, temperature: float, seed: int
) -> Iterator[Ints]:
    """Directions × prompts: the next piece of each, again and again."""
    from engine.models.generation import continued  # Loads PyTorch.

    each = np.repeat(directions, len(prompts), axis=0)[:, None]
    windows = [live.splitter.prefix + ids for ids in prompts]
    pieces = continued(live.rerun, windows, lambda states: live.steps(states, each), len(directions), temperature, seed)
    return (step.reshape(len(directions), -1) for step in pieces)


def _until_end(live: LiveRun, pieces: list[int]) -> list[int]:
    return pieces[: pieces.index(live.model.end) + 1] if live.model.end in pieces else pieces


def _said(live: LiveRun, goal: Goal, pieces: list[int]) -> Row:
    text = live.splitter.text([piece for piece in _until_end(live, pieces) if piece != live.model.end])
    found = goal.found_in(text)
    return {"text": text, "wanted": len(set(found.values())), "marks": [mark(*span, 1) for span in found]}


def scored(live: LiveRun, goal: Goal, prompts: list[list[int]], pieces: Ints) -> tuple[Row, list[Row]]:
    """The figures of some continuations together, and each with its own. `pieces` has a row for each prompt."""
    windows = [
        live.splitter.prefix + ids + _until_end(live, own) for ids, own in zip(prompts, pieces.tolist(), strict=True)
    ]
    losses = live.model.surprisals(windows, skipped=len(live.splitter.prefix) + len(prompts[0]))
    rows = [
        _said(live, goal, own) | {"perplexity": float(np.exp(loss.mean(dtype=float)))}
        for own, loss in zip(pieces.tolist(), losses, strict=True)
    ]
    wanted, loss = np.mean([row["wanted"] for row in rows]), np.concatenate(losses).mean(dtype=float)
    return {"wanted": float(wanted), "perplexity": float(np.exp(loss))}, rows


def steer(workspace: Workspace, settings: SteerSettings, progress: Progress) -> list[Table]:
    run = open_run(workspace, workspace.item(RunItem, settings.run))
    for base in settings.bases:
        run.bases().base(base)  # Refuses one that the run does not have, before the model is loaded.
    live = LiveRun(run, progress)
    live.require_language_model()
    prompt = live.ids(settings.prompt.rstrip(" "), settings.tokens)
    progress.stage("Choosing the strength")
    progress.advance(0)  # One that was given up while it waited its turn stops here.
    goal = of_concept(run, settings.concept) if settings.concept else of_bases(run, settings.bases)
    if not (direction := (goal.weights @ run.dictionary[goal.bases]).astype(np.float32)).any():
        raise SettingError.about("bases", "add up to no direction.")
    strength = settings.strength
    if strength is None:  # Rounded, so that typing it in gives the same text.
        strength = float(f"{fitted_strength(live, direction, FLUENT):.3g}")
    effect = effect_of(live, strength * direction) if strength else 0
    random = live.random_directions(1, settings.seed)[0]
    directions = np.array([0 * direction, strength * direction, fitted_strength(live, random, effect) * random])

    title = f"{run.item.name} steered by {goal.title} at strength {strength:g}"
    prompts, steps = [prompt] * (settings.samples if settings.temperature else 1), []
    progress.stage("Writing", settings.tokens)
    for step in islice(continuations(live, prompts, directions, settings.temperature, settings.seed), settings.tokens):
        steps.append(step)
        firsts = zip(VARIANTS, np.array(steps)[:, :, 0].T.tolist(), strict=True)
        rows = [
            {"variant": name, "strength": strength * (name == "steered"), **_said(live, goal, own)}
            for name, own in firsts
        ]
        progress.draft = Table("continuations", title, [_VARIANT, _TEXT], rows)
        progress.advance()

    progress.stage("Scoring the texts", len(VARIANTS))
    summary, samples = [], []
    for name, pieces in zip(VARIANTS, np.stack(steps, axis=2), strict=True):
        figures, rows = scored(live, goal, prompts, pieces)
        summary.append({"variant": name, "strength": strength * (name == "steered"), **rows[0], **figures})
        samples += [{"variant": name, "sample": number, **row} for number, row in enumerate(rows)]
        progress.advance()
    notes = [f"The figures are of {counted(len(prompts), 'continuation')} of each kind, and the text is the first."]
    moved = effect and effect_of(live, directions[2])
    notes += [
        goal.about_wanted,
        f"The bases move a prediction by {effect:.2g} nats, and the random direction by {moved:.2g}.",
    ]
    added = zip(goal.bases.tolist(), goal.weights.tolist(), strict=True)
    bases = [{**run.bases()[base], "strength": strength * weight} for base, weight in added]
    counts = [replace(_SCORES[0], kind="int"), *_SCORES[1:]]
    return [
        Table(
            "continuations",
            title,
            [_VARIANT, _TEXT, *_SCORES, replace(_STRENGTH, kind="float", hidden=True)],
            summary,
            notes,
        ),
        Table("bases", "Bases that were added", [BASE, _STRENGTH, LABEL, LEADS_TO], bases),
        Table("samples", "Every continuation", [_VARIANT, Column("sample", "No.", "int"), *counts, _TEXT], samples),
        Table("wanted", "Wanted words", [Column("words", "", "list", wraps=True)], [{"words": sorted(goal.wanted)}]),
    ]
