"""Label a run's bases, and describe them in the records that it stores."""

from collections import Counter

import numpy as np

from engine.core.arrays import Bools, Ints
from engine.core.progress import Progress
from engine.labels.fitting import Assessment, Scorer
from engine.labels.nppmi import nppmi
from engine.labels.ranking import Ranking
from engine.labels.records import (
    NO_CLEAR_CONCEPT,
    BaseDetail,
    BaseRecord,
    ConceptRecord,
    Labelling,
    WordRecord,
)
from engine.labels.settings import LabelSettings
from engine.store.run import Run

LISTED_WORDS = 10
DETAILED_WORDS = 30

# A relation is shown when this share of a concept's leading words have it, unless it would add nothing to the name.
CLEAR_SHARE = 0.7
LEADING_WORDS = 10
UNSPOKEN_RELATIONS = frozenset({"RelatedTo", "Synonym", "SimilarTo"})


def label_run(run: Run, settings: LabelSettings, progress: Progress) -> Labelling:
    progress.stage("Labelling bases")
    scorer = Scorer(run, settings)
    assessment = scorer.assess(run.codes[run.vocabulary.rows])
    describer = _Describer(run, settings.language, scorer, assessment)
    progress.stage("Describing bases", assessment.ranking.base_count)
    labelling = Labelling([], [], assessment.scores)
    for base in range(assessment.ranking.base_count):
        record, detail = describer.describe(base)
        labelling.bases.append(record)
        labelling.details.append(detail)
        progress.advance()
    return labelling


class _Describer:
    def __init__(self, run: Run, language: str, scorer: Scorer, assessment: Assessment) -> None:
        self._links, self._names, self._assessment = scorer.links, scorer.lexicon.concept_names, assessment
        is_topped_up = not np.array_equal(run.shown_rows, run.vocabulary.rows)
        self._shown = Ranking(run.codes[run.shown_rows]) if is_topped_up else assessment.ranking
        place = {row: word for word, row in enumerate(run.vocabulary.rows.tolist())}
        # For each shown row, its row of C or -1, and its spelling.
        self._shown_words = np.array([place.get(row, -1) for row in run.shown_rows.tolist()])
        self._terms = [run.words[row] for row in run.shown_rows.tolist()]

    def describe(self, base: int) -> tuple[BaseRecord, BaseDetail]:
        assessment = self._assessment
        ranking, retrieval, verdict = assessment.ranking, assessment.retrieval, assessment.fitted[base]
        # Inactive words rank last of all.
        ranks = np.full(ranking.word_count, ranking.word_count, np.int32)
        ranks[ranking.words(base)] = np.arange(ranking.counts[base])
        concepts = {
            concept: self._concept(concept, score, verdict.p_values[concept], ranks)
            for concept, score in {**verdict.label.concepts, **verdict.label.runners_up}.items()
        }
        assigned = verdict.concepts
        named = assigned or list(verdict.label.concepts)
        text = ", ".join(concepts[concept]["label"] for concept in named)
        words = self._words(base, assigned)
        record = BaseRecord(
            base=base,
            concepts=[self._names[concept] for concept in assigned],
            label=text if assigned else NO_CLEAR_CONCEPT,
            guess="" if assigned else text,
            score=concepts[named[0]]["score"] if named else 0.0,
            nppmi=self._nppmi(base, named, ranks),
            p=verdict.p,
            confident=verdict.is_confident,
            words=[each["word"] for each in words[:LISTED_WORDS]],
            linked=[each["word"] for each in words[:LISTED_WORDS] if each["concept"]],
            active=int(ranking.counts[base]),
            map=float(retrieval.map[base]),
            heldout_map=float(retrieval.heldout_map[base]),
            tab=float(retrieval.tab[base]),
            refitted_nppmi=self._nppmi(base, assessment.refitted[base].concepts, ranks, assessment.is_training),
        )
        own = [concepts.pop(concept) for concept in assigned]
        return record, BaseDetail(words=words, concepts=own, runners_up=list(concepts.values()))

    def _concept(self, concept: int, score: float, p: float, ranks: Ints) -> ConceptRecord:
        pairs, name = self._links.pairs_of(concept), self._names[concept]
        word_ranks = ranks[self._links.pair_words[pairs]]
        overlap = int(np.count_nonzero(word_ranks < len(ranks)))
        leading = np.argsort(word_ranks)[: min(overlap, LEADING_WORDS)]
        relation = self._clear_relation(self._links.pair_relations[pairs][leading].tolist())
        label = f"{relation} {name.replace('_', ' ')}".lstrip()
        return ConceptRecord(concept=name, label=label, score=score, overlap=overlap, size=len(word_ranks), p=p)

    def _clear_relation(self, relations: list[int]) -> str:
        for relation, count in Counter(relations).most_common(1):
            name = self._links.relations[relation]
            if count >= max(3, CLEAR_SHARE * len(relations)) and name not in UNSPOKEN_RELATIONS:
                return name
        return ""

    def _words(self, base: int, concepts: list[int]) -> list[WordRecord]:
        shown = self._shown.words(base)[:DETAILED_WORDS]
        coefficients = self._shown.coefficients(base)[:DETAILED_WORDS].tolist()
        records = [
            WordRecord(word=self._terms[row], coefficient=float(f"{value:.6g}"), relation="", concept="")
            for row, value in zip(shown.tolist(), coefficients, strict=True)
        ]
        words = self._shown_words[shown]
        for concept in reversed(concepts):
            pairs = self._links.pairs_of(concept)
            members, relations = self._links.pair_words[pairs], self._links.pair_relations[pairs]
            places = np.searchsorted(members, words).clip(max=len(members) - 1)
            for linked in np.flatnonzero(members[places] == words):
                records[linked]["relation"] = self._links.relations[relations[places[linked]]]
                records[linked]["concept"] = self._names[concept]
        return records

    def _nppmi(self, base: int, concepts: list[int], ranks: Ints, visible: Bools | None = None) -> float:
        """NPPMI of the base with the first of `concepts`."""
        if not concepts:
            return 0.0
        pairs = self._links.pairs_of(concepts[0])
        members = self._links.pair_words[pairs]
        if visible is not None:
            members = members[visible[pairs]]
        shared = int(np.count_nonzero(ranks[members] < len(ranks)))
        return float(nppmi(shared, len(members), self._assessment.ranking.counts[base], len(ranks)))
