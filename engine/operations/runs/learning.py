"""Learning a run's dictionary, and from which rows."""

from dataclasses import replace
from functools import partial

import numpy as np

from engine.coding.coder import Fitted
from engine.coding.dictionary_file import load_dictionary
from engine.core.arrays import Ints, map_array
from engine.core.progress import Progress
from engine.operations.labels.shown_words import is_narrowed
from engine.operations.runs.settings import BuildSettings
from engine.rows.base import Rows
from engine.rows.defaults import IN_CONTEXT, NARROWED_ROWS_PER_BASE
from engine.store.items import RunItem
from engine.store.run import SHOWN_ROWS_FILE, Run


def fit_coder(
    item: RunItem, rows: Rows, shown: Ints, settings: BuildSettings, progress: Progress, must_hold_out: bool = False
) -> Fitted:
    """Learn a dictionary on the shown words' rows, less any test rows that can be spared, or load one."""
    # These load numba, which relabelling does without.
    from engine.coding.fitting import TrainingRows, make_coder
    from engine.coding.recipe import Recipe

    loaded = load_dictionary(settings.dictionary, rows.dimensions, progress) if settings.dictionary else None
    # A finished run on sentences or pieces that records no choices was made with the defaults of words in context.
    is_older = rows.contexts and item.facts.method and item.facts.choices is None
    defaults = IN_CONTEXT if is_older else rows.defaults
    if is_narrowed(item):
        defaults = replace(defaults, rows_per_base=max(defaults.rows_per_base, NARROWED_ROWS_PER_BASE))
    words = rows.usable_words if settings.learn_on == "all" else np.intersect1d(shown, rows.usable_words)
    if defaults.as_they_occur and not (settings.learned_per_word or is_narrowed(item)):
        words, training = rows.usable_words, rows.sampled
    else:
        training = np.unique(rows.of_words(words, settings.learned_per_word or defaults.learned_per_word)[0])
    holds_out = must_hold_out or (rows.has_rows_to_spare and settings.learn_on != "all")
    held_out = rows.held_out if holds_out else training[:0]
    chosen = TrainingRows(rows.matrix, rows.sampled, training, held_out, partial(_of_commonest, rows, words))
    recipe = Recipe.of(settings, defaults, (len(training), rows.dimensions), loaded)
    choices = "" if loaded else recipe.explained(settings, defaults, len(training), rows.unit)
    return replace(make_coder(chosen, recipe, progress, loaded), choices=choices)


def _of_commonest(rows: Rows, words: Ints, count: int) -> tuple[Ints, Ints]:
    return rows.of_words(words[np.argsort(rows.rarity(words), kind="stable")[:count]])


def learn_again(run: Run, progress: Progress, seeds_on: int = 0, must_hold_out: bool = False) -> Fitted:
    """A dictionary made as the run's was, from the words that it was built with, which relabelling may replace."""
    item = run.item
    seed = (item.settings["seed"] + seeds_on) % 2**32
    settings = BuildSettings.from_values({**item.settings, "bases": item.facts.bases, "seed": seed})
    return fit_coder(item, run.rows, map_array(item.folder / SHOWN_ROWS_FILE), settings, progress, must_hold_out)
