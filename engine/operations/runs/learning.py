"""Learning a run's dictionary: from which rows, and with what in place of the automatic settings."""

from dataclasses import replace

import numpy as np

from engine.coding.coder import Fitted
from engine.coding.dictionary_file import load_dictionary
from engine.coding.occurrence_defaults import LEARNED_PER_WORD, for_occurrences
from engine.coding.settings import DEFAULT_BASES, CodingSettings
from engine.core.progress import Progress
from engine.operations.labels.shown_words import NARROWED_WORDS_PER_BASE, is_narrowed
from engine.operations.runs.held_out import has_rows_to_spare, held_out_rows
from engine.operations.runs.settings import BuildSettings
from engine.store.items import VectorItem
from engine.store.run import Run


def fit_coder(run: Run, settings: BuildSettings, progress: Progress, must_hold_out: bool = False) -> Fitted:
    """Learn a dictionary on the run's rows, or load one. Nothing is stored.

    The test rows are held out where there are rows to spare.
    """
    from engine.coding.fitting import Rows, make_coder  # Loads numba, which relabelling does without.

    source, occurrences = run.workspace.input_of(run.item, VectorItem), run.occurrences
    assert source is not None
    loaded = load_dictionary(settings.dictionary, source.facts.dimensions, progress) if settings.dictionary else None
    # A decoder with a bias was made for the rows as they are.
    is_normalised = bool(occurrences) and not (loaded and loaded.bias is not None)
    centre = (source.facts.token_table or is_normalised) if settings.centre is None else settings.centre
    unit_length = is_normalised if settings.unit_length is None else settings.unit_length
    coding: CodingSettings = replace(settings, centre=centre, unit_length=unit_length)
    training = run.usable_words if settings.learn_on == "all" else np.intersect1d(run.shown_rows, run.usable_words)
    if occurrences:
        training = np.unique(occurrences.rows_of(training, settings.per_word or LEARNED_PER_WORD)[0])
        coding = for_occurrences(coding, len(training), source.facts.dimensions)
    elif not (settings.bases or loaded) and is_narrowed(run.item):
        coding = replace(coding, bases=max(1, min(DEFAULT_BASES, len(training) // NARROWED_WORDS_PER_BASE)))
    holds_out = must_hold_out or (has_rows_to_spare(run) and settings.learn_on != "all")
    rows = Rows(run.rows, run.usable_rows, training, held_out_rows(run) if holds_out else training[:0])
    return make_coder(rows, coding, progress, loaded)


def learn_again(run: Run, progress: Progress, seeds_on: int = 0, must_hold_out: bool = False) -> Fitted:
    """A dictionary made as the run's was, from the words that it was built with, which relabelling may replace."""
    item = run.item
    values = {**item.settings, **(item.facts.built_settings or {}), "bases": item.facts.bases}
    built = replace(item, settings=values, facts=replace(item.facts, words_folder=None))
    settings = BuildSettings.from_values({**values, "seed": (values["seed"] + seeds_on) % 2**32})
    return fit_coder(Run(run.workspace, built), settings, progress, must_hold_out)
