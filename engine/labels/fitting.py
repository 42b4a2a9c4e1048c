"""Labels fitted to any codes over a run's vocabulary, tested for significance and scored."""

from dataclasses import dataclass, replace
from functools import lru_cache
from pkgutil import resolve_name

import numpy as np

from engine.core.arrays import Bools, Floats, Sparse
from engine.core.text import counted
from engine.labels.evidence import Evidence
from engine.labels.label import Label, Labeller
from engine.labels.lexicon import Lexicon
from engine.labels.links import Links
from engine.labels.ranking import Ranking
from engine.labels.records import Scores
from engine.labels.retrieval import Retrieval, harmonic_mean, score_labels
from engine.labels.settings import LABELLERS, LabelSettings
from engine.labels.significance import ConceptTest, confidence_level
from engine.store.run import Run

ACTIVE_WORDS_PER_SUPPORT = 250


@dataclass(frozen=True)
class Verdict:
    """A base's label after its test."""

    label: Label
    # Of each concept and runner-up.
    p_values: dict[int, float]
    # The highest p that counts as significant.
    level: float = 0

    @property
    def p(self) -> float:
        return min((self.p_values[concept] for concept in self.label.concepts), default=1.0)

    @property
    def is_confident(self) -> bool:
        return self.p <= self.level

    @property
    def concepts(self) -> list[int]:
        """The concepts that stand. Each one of a tentative label must be significant by itself."""
        level = self.level if self.label.is_tentative else 1
        return [concept for concept in self.label.concepts if self.p_values[concept] <= level]


@dataclass(frozen=True)
class Assessment:
    ranking: Ranking
    is_training: Bools
    fitted: list[Verdict]
    refitted: list[Verdict]
    retrieval: Retrieval
    scores: Scores


class Scorer:
    """What labelling needs of a run besides its codes. Keep one to score several codes or splits."""

    def __init__(self, run: Run, settings: LabelSettings) -> None:
        edges = run.knowledge.edges_within(settings.language)
        self.links = Links(edges, run.knowledge.relations, run.vocabulary.ids, settings.concept_size)
        self.lexicon = Lexicon(run, self.links)
        self._seed, self._given_support = settings.seed, settings.support
        self._labeller: Labeller = resolve_name(LABELLERS[settings.labeller])
        # Those for the whole of C and for the latest split.
        self._prepared = lru_cache(2)(self._prepare)

    def score(self, codes: Sparse | Floats, seed: int | None = None) -> Scores:
        """Label and score a non-negative vocabulary × bases matrix. `seed` picks another split than the run's."""
        return self.assess(codes, seed).scores

    def assess(self, codes: Sparse | Floats, seed: int | None = None) -> Assessment:
        ranking = Ranking(codes)
        is_training = self.links.training_pairs(self._seed if seed is None else seed)
        fitted, refitted = self.fit(ranking, np.ones_like(is_training)), self.fit(ranking, is_training)
        retrieval = score_labels(ranking, [each.concepts for each in refitted], self.links, is_training)
        scores = self._summarise(fitted, refitted, retrieval, self._support(ranking))
        return Assessment(ranking, is_training, fitted, refitted, retrieval, scores)

    def fit(self, ranking: Ranking, visible: Bools) -> list[Verdict]:
        """Label and test every base, knowing only the `visible` pairs of C."""
        evidence, test = self._prepared(visible.tobytes())
        labels = self._labeller(ranking, evidence, self._support(ranking))
        concepts = [[*label.concepts, *label.runners_up] for label in labels]
        verdicts = [
            Verdict(label, dict(zip(tested, p_values.tolist(), strict=True)))
            for label, tested, p_values in zip(labels, concepts, test.p_values(ranking, concepts), strict=True)
        ]
        level = confidence_level(np.array([verdict.p for verdict in verdicts]))
        return [replace(verdict, level=level) for verdict in verdicts]

    def _support(self, ranking: Ranking) -> int:
        return self._given_support or max(2, round(float(ranking.counts.mean()) / ACTIVE_WORDS_PER_SUPPORT))

    def _prepare(self, visible: bytes) -> tuple[Evidence, ConceptTest]:
        evidence = Evidence(self.links, np.frombuffer(visible, bool), self.lexicon)
        return evidence, ConceptTest(evidence.credit, self._seed)

    def _summarise(self, fitted: list[Verdict], refitted: list[Verdict], retrieval: Retrieval, support: int) -> Scores:
        lengths = [len(each.concepts) for each in refitted if each.concepts]
        labelled = sum(bool(each.concepts) for each in fitted)
        confident = sum(each.is_confident for each in fitted)
        mean_map, mean_tab = float(retrieval.map.mean()), float(retrieval.tab.mean())
        return Scores(
            bases=len(fitted),
            labelled=labelled,
            confident=confident,
            confident_share=confident / len(fitted),
            map=mean_map,
            heldout_map=float(retrieval.heldout_map.mean()),
            chance_map=float(retrieval.chance_map.mean()),
            chance_heldout_map=float(retrieval.chance_heldout_map.mean()),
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
            level=fitted[0].level,
            notes=[] if labelled else [self._why_unlabelled(fitted, support)],
        )

    def _why_unlabelled(self, fitted: list[Verdict], support: int) -> str:
        if not len(self.links.sizes):
            cause = f"no concept has more than {counted(self.links.concept_size, 'word')}. Lower “concept-size”"
        elif any(each.label.is_tentative for each in fitted):
            cause = "no concept fits one better than chance would. Try the labeller nppmi"
        else:
            cause = f"none shares {counted(support, 'word')} with a concept. Lower “support”"
        return f"No base has a label, as {cause}, or use a larger knowledge base."
