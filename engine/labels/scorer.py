"""Labels for any codes over some words, graded against random bases and scored."""

from collections import Counter
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import lru_cache
from pkgutil import resolve_name
from typing import Self

import numpy as np

from engine.core.arrays import Bools
from engine.core.text import counted
from engine.labels.calibration import Calibration, Step, steps_for
from engine.labels.evidence import Evidence
from engine.labels.grading import LEVEL, Measured, Verdict, measure
from engine.labels.graph import Graph
from engine.labels.label import Labeller
from engine.labels.lexicon import Lexicon, Words
from engine.labels.links import Links
from engine.labels.random_bases import SHUFFLED_ALIKE, RandomBases
from engine.labels.records import Scores
from engine.labels.retrieval import Retrieval, harmonic_mean, score_labels
from engine.labels.settings import LABELLERS, LabelSettings
from engine.labels.spelling_patterns import SpellingPatterns
from engine.labels.text_truth import TextCodes, true_of_texts
from engine.labels.top_words import TopWords

# For nppmi: a fixed support would leave the bases of a small or very sparse run with no label.
ACTIVE_WORDS_PER_SUPPORT = 250
# The default labeller weighs a concept's size itself, and the best name is often a small concept's. On
# GloVe, keeping those buys 111 strong labels of 1,000.
SMALLEST_CONCEPT = 1
WEAKER_TEST = (
    "These codes came with no vectors, so labels were tested against shuffled codes, not random directions. "
    "That test is weaker: “strong” says less here."
)


@dataclass(frozen=True)
class Refit:
    """Each base's concepts when only the training pairs of C are known, and how they score on the rest."""

    is_training: Bools
    labels: list[list[int]]
    retrieval: Retrieval


@dataclass(frozen=True)
class Assessment:
    top: TopWords
    verdicts: list[Verdict]
    refit: Refit
    scores: Scores


class Scorer:
    """What labelling needs besides the codes, which are non-negative and words × bases. Keep one to score several."""

    def __init__(self, graph: Graph, words: Words, settings: LabelSettings) -> None:
        self.settings, size = settings, settings.concept_size
        self.links = Links(graph, words.ids, SMALLEST_CONCEPT if size is None and not settings.is_papers else size)
        has_english = "en" in words.languages or graph.translations is None
        self.lexicon = Lexicon(
            words, self.links, has_english and settings.label_language == "en" and not settings.is_papers
        )
        self.evidence = Evidence(self.links, np.ones(len(self.links.pair_words), bool), self.lexicon, has_classes=True)
        self.patterns = SpellingPatterns(words.spellings)
        self._labeller: Labeller = resolve_name(LABELLERS[settings.labeller])
        self._split = lru_cache(1)(self._make_split)

    def calibrate(self, random_bases: Mapping[str, RandomBases], real: TopWords) -> Calibration:
        """Label random bases of each kind, the hardest first, on as many words as the real ones have."""
        steps, support = [], self._support(real)
        for words in steps_for(real.counts):
            tops = [TopWords(each.on(words)) for each in random_bases.values()]
            strengths = [[float(each.strength) for each in self._measure(top, support)] for top in tops]
            spellings = [list(map(float, self.patterns.best(top)[1])) for top in tops]
            steps.append(Step(words=words, strengths=strengths, spellings=spellings))
        chance = self.refit(TopWords(next(iter(random_bases.values())).like(real.counts))).retrieval
        means = float(chance.map.mean()), float(chance.heldout_map.mean())
        return Calibration(steps, *means, SHUFFLED_ALIKE in random_bases)

    def with_seed(self, seed: int) -> Self:
        """The same scorer for a run that splits its pairs by another seed."""
        other = copy(self)
        other.settings = replace(self.settings, seed=seed)
        return other

    def apart(self) -> Self:
        """The same scorer for another thread, which keeps its own latest split."""
        other = copy(self)
        other._split = lru_cache(1)(self._make_split)
        return other

    def assess(self, top: TopWords, calibration: Calibration, texts: TextCodes | None = None) -> Assessment:
        """Where rows are whole `texts`, a concept must be true of those too. Random bases are spared that test."""
        labels = self._labeller(top, self.evidence, self._support(top))
        if texts and not self.settings.is_papers:
            labels = true_of_texts(labels, texts, self.evidence)
        measured, (patterns, surprises) = measure(top, self.evidence, labels), self.patterns.best(top)
        # The paper's labels stand as its labeller gave them.
        is_shown = (calibration.p("spellings", surprises, top.counts) <= LEVEL) & (not self.settings.is_papers)
        shown = [pattern if passes else "" for pattern, passes in zip(patterns, is_shown, strict=True)]
        nearness = self.patterns.nearness(top, shown, self.lexicon.words.directions)
        measured = [each.beside_spelling(near) for each, near in zip(measured, nearness.tolist(), strict=True)]
        p_values = calibration.p("strengths", [each.strength for each in measured], top.counts).tolist()
        verdicts = list(map(Verdict, measured, p_values, shown))
        refit = self.refit(top, [each.is_spelling for each in verdicts])
        scores = self._summarise(top, verdicts, refit, calibration)
        if not scores["labelled"] and (self.settings.is_papers or not texts):  # Phrases name the bases of texts.
            scores["notes"].insert(0, self._why_unlabelled(scores["support"]))
        return Assessment(top, verdicts, refit, scores)

    def refit(self, top: TopWords, is_spelling: Sequence[bool] = (), seed: int | None = None) -> Refit:
        """`seed` picks another split than the run's. A base that is described by its spelling gets no concept."""
        is_training, evidence = self._split(self.settings.seed if seed is None else seed)
        labels = [list(label.concepts) for label in self._labeller(top, evidence, self._support(top))]
        for base in np.flatnonzero(is_spelling):
            labels[base] = []
        known = top.among(self.lexicon.words.vocabulary)
        return Refit(is_training, labels, score_labels(known, labels, self.links, is_training))

    def _make_split(self, seed: int) -> tuple[Bools, Evidence]:
        is_training = self.links.training_pairs(seed)
        return is_training, Evidence(self.links, is_training, self.lexicon)

    def _measure(self, top: TopWords, support: int) -> list[Measured]:
        return measure(top, self.evidence, self._labeller(top, self.evidence, support))

    def _support(self, top: TopWords) -> int:
        counts = top.among(self.lexicon.words.vocabulary).counts
        active = int(counts.sum()) / max(1, int(np.count_nonzero(counts)))
        return self.settings.support or max(2, round(active / ACTIVE_WORDS_PER_SUPPORT))

    def _summarise(self, top: TopWords, verdicts: list[Verdict], refit: Refit, calibration: Calibration) -> Scores:
        lengths, retrieval = [len(label) for label in refit.labels if label], refit.retrieval
        grades, support = Counter(each.grade for each in verdicts), self._support(top)
        labelled = grades["strong"] + grades["weak"]
        mean_map, mean_tab = float(retrieval.map.mean()), float(retrieval.tab.mean())
        return Scores(
            bases=len(verdicts),
            labelled=labelled,
            strong=grades["strong"],
            weak=grades["weak"],
            spelling=sum(each.is_spelling for each in verdicts),
            confident=grades["strong"],
            confident_share=grades["strong"] / len(verdicts),
            map=mean_map,
            heldout_map=float(retrieval.heldout_map.mean()),
            chance_map=calibration.chance_map,
            chance_heldout_map=calibration.chance_heldout_map,
            tab=mean_tab,
            tac=float(retrieval.tac.mean()) if len(retrieval.tac) else 0.0,
            tac_deviation=float(retrieval.tac.std()) if len(retrieval.tac) else 0.0,
            harmonic_mean=harmonic_mean(mean_map, mean_tab),
            concepts_per_base=sum(lengths) / max(len(lengths), 1),
            refitted=len(lengths),
            vocabulary=len(self.links.word_ids),
            concepts=len(self.links.sizes),
            concept_size=self.links.concept_size,
            support=support,
            level=LEVEL,
            notes=[WEAKER_TEST] if calibration.is_weaker else [],
        )

    def _why_unlabelled(self, support: int) -> str:
        if not len(self.links.sizes):
            cause = f"no concept has more than {counted(self.links.concept_size, 'word')}. Lower “concept-size”"
        elif self.settings.is_papers:
            cause = f"none shares {counted(support, 'word')} with a concept. Lower “support”"
        else:
            cause = "no concept is borne out by any base's top words. Try the labeller nppmi"
        return f"No base has a label, as {cause}, or use a larger knowledge base."
