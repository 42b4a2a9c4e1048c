"""Runs against the SEMCAT categories."""

from collections.abc import Iterable

import numpy as np

from engine.core.arrays import Ints
from engine.core.tables import Column, Row
from engine.evaluation.semcat import REACH, Categories, interpretability, read_categories
from engine.knowledge.word_finder import WordFinder
from engine.labels.top_words import TopWords
from engine.operations.evaluate.annotations import CODES, annotation_rows, check_coverage
from engine.operations.evaluate.comparison import RUN, Comparison, Content
from engine.store.run import Run


def _score(categories: Categories, run: Run) -> dict[str, Row]:
    language, rows = run.item.settings["language"], run.shown_rows
    finder = WordFinder([run.words[row] for row in rows.tolist()], language)
    members = np.zeros((len(rows), len(categories)), bool)
    for column, words in enumerate(categories.values()):
        members[[place for place in finder.rows(words) if place >= 0], column] = True
    members = members[:, members.any(axis=0)]
    counts = {"categories": members.shape[1], "words": int(members.any(axis=1).sum())}
    check_coverage(run, counts["words"], "the categories")
    ranking = TopWords(run.codes[rows])
    ends: dict[str, Iterable[list[Ints]]] = {"sparse": ([ranking.words(base)] for base in range(ranking.base_count))}
    for name, dense in run.dense_baseline(rows).items():
        ends[name] = ([order[::-1], order] for order in map(np.argsort, dense.T))
    return {kind: {"score": interpretability(rankings, members), **counts} for kind, rankings in ends.items()}


def semcat(comparison: Comparison) -> Content:
    columns = [
        RUN,
        CODES,
        Column(
            "score",
            "Score",
            "float",
            "Best percentage of a category among a dimension's top words.",
            ".1f",
            is_score=True,
        ),
        Column("categories", "Categories", "int", "Categories with words in the run's vocabulary."),
        Column("words", "Words", "int", "Category words in the run's vocabulary."),
    ]
    rows = annotation_rows(comparison, "SEMCAT", read_categories(comparison.settings.semcat or ""), _score)
    return columns, rows, [f"A category of n words is sought among the top {REACH}n."]
