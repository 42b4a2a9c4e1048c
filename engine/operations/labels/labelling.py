"""Hand a run's arrays to the labelling method."""

from dataclasses import asdict, replace
from functools import partial

import numpy as np

from engine.core.arrays import Floats, Sparse
from engine.core.progress import Progress
from engine.labels.describing import describe
from engine.labels.languages import graph_for, languages_of
from engine.labels.lexicon import Words, directions_of
from engine.labels.random_bases import SAMPLE_ROWS, SHUFFLED_ALIKE, random_directions, shuffled_alike
from engine.labels.records import Labelling
from engine.labels.scorer import Scorer
from engine.labels.settings import LabelSettings
from engine.store.run import Run


def label_run(run: Run, settings: LabelSettings, progress: Progress) -> Labelling:
    progress.stage("Encoding random directions" if run.vectors else "Shuffling the codes")
    nulls = random_bases(run, settings.seed)
    progress.stage("Labelling bases")
    scorer = scorer_for(run, settings)
    calibration = scorer.calibrate(nulls)
    labelling = describe(scorer, scorer.assess(run.codes[run.shown_rows], calibration), progress)
    return labelling._replace(calibration=asdict(calibration))


def scorer_for(run: Run, settings: LabelSettings) -> Scorer:
    """For codes that have a row for each of the run's shown words."""
    rows, vocabulary, knowledge = run.shown_rows, run.vocabulary, run.knowledge
    places, languages = np.searchsorted(rows, vocabulary.rows), languages_of(knowledge, vocabulary.ids)

    words = Words([run.words[row] for row in rows.tolist()], directions_for(run), places, vocabulary.ids)
    if len(set(languages)) > 1:
        by_place = dict(zip(places.tolist(), languages, strict=True))
        words = replace(words, languages=[by_place.get(place, "") for place in range(len(rows))])
    graph = graph_for(knowledge, vocabulary.ids, set(languages), run.item.label_language)
    return Scorer(graph, words, replace(settings, label_language=run.item.label_language))


def directions_for(run: Run) -> Floats:
    """Those of the shown words. Imported codes stand in for the vectors that they lack."""
    rows = run.shown_rows
    return directions_of(lambda block: run.dense(rows[block]) if run.vectors else run.codes[rows[block]], len(rows))


def random_bases(run: Run, seed: int, draw: int = 0) -> dict[str, Sparse]:
    """Codes of the shown words on bases that mean nothing, by kind. Labels are graded against draw 0."""
    random, rows = np.random.default_rng([seed, 1, draw]), run.shown_rows
    if run.vectors:
        sample = run.rows[random.permutation(run.rows_of(rows))[:SAMPLE_ROWS]]
        return random_directions(run.coder, sample, partial(run.encode_words, words=rows), random)
    degrees = np.zeros(len(rows), np.int64)
    degrees[np.searchsorted(rows, run.vocabulary.rows)] = run.knowledge.degrees(run.vocabulary.ids)
    # Files of words put the most frequent first.
    rarity = -run.occurrences.counts[rows].astype(np.int64) if run.occurrences else rows
    return {SHUFFLED_ALIKE: shuffled_alike(run.codes[rows], rarity, degrees, random)}
