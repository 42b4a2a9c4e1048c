"""Hand a run's arrays to the labelling method."""

from dataclasses import asdict, replace

import numpy as np

from engine.core.arrays import Floats
from engine.core.progress import Progress
from engine.labels.describing import describe
from engine.labels.languages import graph_for, languages_of
from engine.labels.lexicon import Words, directions_of
from engine.labels.records import Labelling
from engine.labels.scorer import Scorer
from engine.labels.settings import LabelSettings
from engine.labels.top_words import TopWords
from engine.operations.labels.controls import controls
from engine.operations.labels.example_labels import by_feature, testable
from engine.operations.labels.text_codes import text_codes
from engine.store.run import Run


def label_run(run: Run, settings: LabelSettings, progress: Progress) -> Labelling:
    progress.stage("Making random bases")
    nulls = controls(run, settings.seed)
    progress.stage("Labelling bases")
    scorer, top = scorer_for(run, settings), TopWords(run.labelled_codes)
    calibration = testable(run, scorer.calibrate(nulls, top))
    del nulls
    labelling = by_feature(run, describe(scorer, scorer.assess(top, calibration, text_codes(run)), progress))
    del scorer, top
    if run.item.is_in_context:
        from engine.operations.rules.fitting import add_rules  # Loads numba, which word codes do without.

        add_rules(run, labelling, not settings.is_papers, progress)
    return labelling._replace(calibration=asdict(calibration))


def scorer_for(run: Run, settings: LabelSettings) -> Scorer:
    """For codes that have a row for each of the run's shown words."""
    rows, vocabulary = run.shown_rows, run.vocabulary
    spellings, places = [run.words[row] for row in rows.tolist()], np.searchsorted(rows, vocabulary.rows)
    return scorer_on(run, settings, Words(spellings, directions_for(run), places, vocabulary.ids))


def scorer_on(run: Run, settings: LabelSettings, words: Words) -> Scorer:
    """For codes over any words, with the run's graph and in the language of its labels."""
    languages = languages_of(run.knowledge, words.ids)
    if len(set(languages)) > 1:
        by_place = dict(zip(words.vocabulary.tolist(), languages, strict=True))
        words = replace(words, languages=[by_place.get(place, "") for place in range(len(words.spellings))])
    graph = graph_for(run.knowledge, words.ids, set(languages), run.item.label_language)
    return Scorer(graph, words, replace(settings, label_language=run.item.label_language))


def directions_for(run: Run) -> Floats:
    """Those of the shown words."""
    rows = run.shown_rows
    return directions_of(lambda block: run.dense_or_codes(rows[block]), len(rows))
