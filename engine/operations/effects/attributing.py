"""The `attribute` operation: which firings made the model expect a word."""

import re
from dataclasses import replace

import numpy as np
from scipy.special import log_softmax, softmax

from engine.core.arrays import Floats, Ints, row_lengths
from engine.core.errors import SettingError
from engine.core.progress import Progress
from engine.core.tables import Column, Table
from engine.core.text import counted
from engine.models.context import Context
from engine.operations.effects.firings import Firings
from engine.operations.effects.live_run import LiveRun
from engine.operations.effects.settings import AttributeSettings
from engine.operations.effects.token_names import TOKEN, TOKEN_ID, token_name
from engine.operations.explore.cached_run import open_run
from engine.operations.runs.listing import BASE, LABEL, LEADS_TO
from engine.store.items import RunItem
from engine.store.workspace import Workspace
from engine.vectors.neighbours import highest
from engine.vectors.passages import spans_of

# For each firing that is listed, so many are really removed.
TRIED = 3
LISTED_TOKENS = 10
_MASK = re.compile(r"\[mask\]|<mask>", re.IGNORECASE)

_EFFECT = Column("effect", "Effect", "bar", "How far the target's log-probability falls without it, in nats.", "+.2f")
_COLUMNS = [
    Column("position", "At", "int", "The word's place in the prompt, from 0."),
    Column("word", "Word"),
    BASE,
    _EFFECT,
    LABEL,
    LEADS_TO,
    Column("activation", "Strength", "float", "The base's activation on the word.", ".2f"),
]
_PROBABILITY = Column("probability", "Probability", "bar", format=".1%")


def _before_next(live: LiveRun, prompt: str, target: str) -> tuple[Firings, Context, list[int]]:
    """The firings of a language model's prompt, and the target's pieces, unless the model is to choose."""
    prompt, cutter = prompt.rstrip(" "), live.splitter  # A space belongs to the word after it.
    context, pieces = spans_of(live.run.rows.unit, cutter, prompt), list[int]()
    ids = live.ids(prompt, len(cutter.ids(target)) + 1)
    if target:  # “Paris” is a new word and “ing” an ending, so it is spelled as the model would spell it.
        spelled = (cutter.ids(prompt + space + target) for space in ("", " "))
        choices = [each[len(ids) :] for each in spelled if each[: len(ids)] == ids]
        if not (choices := list(filter(None, [*choices, cutter.ending(target)]))):
            raise SettingError.about("target", "holds no text that the model can read.")
        losses = live.model.surprisals([cutter.prefix + ids + each for each in choices], len(cutter.prefix + ids))
        pieces = choices[int(np.argmin([each.sum() for each in losses]))]
    window = cutter.prefix + ids + pieces[:-1]
    return Firings(live, context, window, range(len(cutter.prefix + ids) - 1, len(window))), context, pieces


def _round_mask(live: LiveRun, prompt: str, target: str) -> tuple[Firings, Context, list[int]]:
    """The same for a masked model. The mask has a row too."""
    cutter, mask = live.splitter, live.splitter.texts([live.model.mask])[0].strip()
    if len(parts := _MASK.split(prompt)) != 2:
        raise SettingError.about("prompt", "needs one [MASK] in place of the word, since this model fills in masks.")
    prompt = mask.join(parts)
    spans = [*spans_of(live.run.rows.unit, cutter, prompt).spans, (len(parts[0]), len(parts[0] + mask))]
    context, window = Context(prompt, sorted(spans)), cutter.window(live.ids(prompt, 0))
    ending = cutter.ending(target) if parts[0][-1:].isalnum() else []
    pieces = ending or cutter.ids(" " * parts[0].endswith(" ") + target.strip()) if target else []
    if target and len(pieces) != 1:
        raise SettingError.about("target", f"must be one piece to fill a mask, and is {len(pieces)}.")
    return Firings(live, context, window, [window.index(live.model.mask)]), context, pieces


def _likeliest(live: LiveRun, logits: Floats) -> Table:
    probabilities = softmax(logits[: live.splitter.token_count])
    ids = highest(probabilities, LISTED_TOKENS)
    rows = [
        {"token": text, "name": token_name(text), "token_id": token, "probability": float(probabilities[token])}
        for token, text in zip(ids, live.splitter.texts(ids), strict=True)
    ]
    return Table("next", "What the model expects", [*TOKEN, TOKEN_ID, _PROBABILITY], rows)


def _leading(values: Floats, count: int) -> Ints:
    """The highest positive values and the lowest negative ones, in falling order."""
    return np.array(highest(values, count) + highest(-values, count)[::-1], int)


def attribute(workspace: Workspace, settings: AttributeSettings, progress: Progress) -> list[Table]:
    run = open_run(workspace, workspace.item(RunItem, settings.run))
    live = LiveRun(run, progress)
    reader = _before_next if live.model.is_language_model else _round_mask
    typed = (settings.target or "").rstrip(" ") or settings.target or ""
    firings, context, pieces = reader(live, settings.prompt, typed)
    if (unknown := live.splitter.special.search(live.splitter.text(pieces))) and unknown[0] not in typed:
        raise SettingError.about("target", f"has characters that the model knows only as {unknown[0]}.")
    plain, codes = firings.prompts.plain, firings.codes
    if not codes.nnz:
        raise SettingError.about("prompt", "has no word on which a base fires.")
    expected = _likeliest(live, plain[0])
    target = np.arange(len(plain)), pieces or [expected.rows[0]["token_id"]]
    intact = float(log_softmax(plain, axis=1)[target].sum())

    def effects(steps: list[Floats]) -> Floats:
        return intact - firings.prompts.log_probabilities(steps, target[1])

    weights = -softmax(plain, axis=1)
    weights[target] += 1
    tried = _leading(firings.estimates(weights), TRIED * settings.top)
    progress.stage("Removing firings")
    found = effects([firings.without_firings(tried[at : at + 1]) for at in range(len(tried))])
    listed = _leading(found, settings.top)
    shown, bases, words = tried[listed], run.bases(), context.spellings
    rows = []
    for firing, effect in zip(shown.tolist(), found[listed].tolist(), strict=True):
        about, position = bases[codes.col[firing]], int(codes.row[firing])
        # Without its rule, a label keeps to one line.
        rows.append({column.key: about[column.key] for column in (BASE, LABEL, LEADS_TO)})
        rows[-1] |= {
            "position": position,
            "word": words[position],
            "activation": float(codes.data[firing]),
            "effect": effect,
        }

    raising = shown[found[listed] > 0]
    lengths = row_lengths(firings.parts(raising))[:, None].astype(np.float32)
    removed = {
        f"The {counted(len(raising), 'firing')} listed that raise it": firings.without_firings(raising),
        "Random steps as long, at the same words": firings.without(
            codes.row[raising], lengths * live.random_directions(len(raising) + 1, settings.seed)[1:]
        ),
        f"All {counted(codes.nnz, 'firing')}": firings.without_firings(np.arange(codes.nnz)),
        "The residual, which no base gives": firings.without(np.arange(len(words)), firings.residuals()),
    }
    totals = [
        {"removed": name, "effect": effect, "probability": float(np.exp(intact - effect))}
        for name, effect in zip(removed, effects(list(removed.values())).tolist(), strict=True)
    ]
    name = token_name(live.splitter.text(target[1]) if pieces[1:] else live.splitter.texts(target[1])[0])
    notes = [f"Each firing was really removed, alone. The residual has an effect of {totals[-1]['effect']:+.2f}."]
    title = f"Why “{name}” has a probability of {np.exp(intact):.2g}"
    columns = [replace(each, hidden=each is LEADS_TO and not bases.leads(0)) for each in _COLUMNS]
    left = Column("probability", "Leaves", "float", "The target's probability without them.", ".2g")
    return [
        Table("firings", title, columns, rows, notes + firings.notes),
        Table("totals", "Removed together", [Column("removed", "Removed"), _EFFECT, left], totals),
        expected,
    ]
