"""An assessment as the records that a run stores."""

from collections import Counter
from itertools import chain, islice

import numpy as np

from engine.core.arrays import Bools, Ints
from engine.core.progress import Progress
from engine.core.threads import blocks
from engine.labels.class_links import CLASS_RELATION
from engine.labels.fit import LEADING_WORDS, BaseBlock
from engine.labels.grading import Verdict
from engine.labels.label import MOST_PARTS
from engine.labels.nppmi_labeller import nppmi
from engine.labels.records import (
    ITSELF,
    LISTED_WORDS,
    NO_CLEAR_CONCEPT,
    NO_WORDS,
    BaseDetail,
    BaseRecord,
    ConceptRecord,
    Labelling,
    WordRecord,
)
from engine.labels.retrieval import CUT_OFFS, mean_precision
from engine.labels.scorer import Assessment, Scorer
from engine.labels.spelling_patterns import NUMBERS
from engine.labels.top_words import BLOCK_BASES, entries
from engine.labels.word_holding import WordHolding
from engine.labels.wording import (
    SEPARATOR,
    clear_relation,
    examples,
    make_distinct,
    papers_name,
    plain_name,
    with_examples,
    with_narrower,
)

# A display size.
DETAILED_WORDS = 30
# Storing holds the catalogue's lock, which other writers wait only so long for. Wider runs keep less of each base.
MOST_BASES_IN_FULL, FEW_RUNNERS_UP = 40_000, 2
# For display: a base serves a language that has this share of its detailed words.
LEAST_LANGUAGE_SHARE = 0.15


def describe(scorer: Scorer, assessment: Assessment, progress: Progress) -> Labelling:
    progress.stage("Describing bases", assessment.top.base_count)
    describer, labelling = _Describer(scorer, assessment), Labelling([], [], assessment.scores)
    holding = WordHolding(scorer, assessment.top)
    for bases in blocks(assessment.top.base_count, BLOCK_BASES):
        block = BaseBlock(assessment.top, bases, scorer.evidence)
        concepts = block.links_to([each.concepts for each in assessment.verdicts[bases]], block.words[:, :CUT_OFFS])
        relations = describer.relations(block.words[:, :CUT_OFFS], concepts)
        lowest = holding.coefficients(block, assessment.verdicts[bases])
        for place, base in enumerate(range(bases.start, bases.stop)):
            record, detail = describer.describe(base, concepts[place], relations[place], lowest[place])
            labelling.bases.append(record)
            labelling.details.append(detail)
        progress.advance(len(concepts))
    if not scorer.settings.is_papers:
        make_distinct(labelling.bases)
    return labelling


class _Describer:
    def __init__(self, scorer: Scorer, assessment: Assessment) -> None:
        self._scorer, self._assessment, self._links = scorer, assessment, scorer.links
        self._words, self._names = scorer.lexicon.words, scorer.lexicon.concept_names
        self._known = assessment.top.among(self._words.vocabulary)
        graph = self._links.graph
        is_telling = graph.has_relation(self._links.pair_relations, graph.telling)
        self._relation_names = [ITSELF, *graph.relations, CLASS_RELATION]
        self._relations = scorer.lexicon.widened(self._links.matrix(is_telling, self._links.pair_relations + 1))
        self._class_members = list(map(np.flatnonzero, scorer.lexicon.classes[self._words.vocabulary].T.toarray()))
        is_wide = assessment.top.base_count > MOST_BASES_IN_FULL
        self._kept_words = LISTED_WORDS if is_wide else None
        self._kept_runners_up = FEW_RUNNERS_UP if is_wide else None
        # Of the base at hand. Inactive words rank last of all.
        self._ranks = np.full(self._known.word_count, self._known.word_count, np.int32)

    def relations(self, words: Ints, concepts: Ints) -> Ints:
        """What links each word, or else its lemma, to its concept, as a place in `_relation_names`."""
        lexicon = self._scorer.lexicon
        own, by_lemma = (
            entries(self._relations, rows[words], concepts) * (entries(lexicon.own, rows[words], concepts) == 0)
            for rows in (lexicon.rows, self._scorer.evidence.lemmas)
        )
        is_itself = entries(lexicon.own, lexicon.rows[words], concepts) > 0
        found = np.where((own > 0) | is_itself, own, by_lemma)
        return np.asarray(np.where(concepts < lexicon.first_class, found, len(self._relation_names) - 1), np.int32)

    def describe(
        self, base: int, linked_to: Ints, relations: Ints, holds_from: float | None
    ) -> tuple[BaseRecord, BaseDetail]:
        assessment, active = self._assessment, self._known.words(base)
        verdict, refit, top = assessment.verdicts[base], assessment.refit, assessment.top.words(base)[:DETAILED_WORDS]
        self._ranks[active] = np.arange(len(active))
        words = self._word_records(base, top[: self._kept_words], linked_to.tolist(), relations.tolist())
        concepts = self._concept_records(verdict, words[:LISTED_WORDS])
        named = list(verdict.measured.label.concepts) or list(concepts)[:1]
        record = BaseRecord(
            base=base,
            grade=verdict.grade,
            concepts=[self._names[concept] for concept in verdict.concepts],
            label=self._text(
                verdict, [concepts[concept]["label"] for concept in verdict.concepts], words[:LISTED_WORDS]
            ),
            pattern=verdict.pattern,
            guess="" if verdict.concepts else SEPARATOR.join(concepts[concept]["label"] for concept in named),
            score=concepts[named[0]]["score"] if named else 0.0,
            nppmi=self._nppmi(named, len(active)),
            p=verdict.p,
            confident=verdict.grade == "strong",
            words=[each["word"] for each in words[:LISTED_WORDS]],
            linked=[each["word"] for each in words[:LISTED_WORDS] if each["concept"]],
            languages=self._languages(top),
            active=len(active),
            map=mean_precision(linked_to >= 0),
            refitted_map=float(refit.retrieval.map[base]),
            heldout_map=float(refit.retrieval.heldout_map[base]),
            tab=float(refit.retrieval.tab[base]),
            refitted_nppmi=self._nppmi(refit.labels[base], len(active), refit.is_training),
            rule="",
            rule_score=None,
            holds_from=holds_from if verdict.concepts or not self._scorer.settings.is_papers else None,
        )
        self._ranks[active] = len(self._ranks)
        own = [concepts.pop(concept) for concept in verdict.concepts]
        return record, BaseDetail(
            words=words, concepts=own, runners_up=list(concepts.values())[: self._kept_runners_up]
        )

    def _text(self, verdict: Verdict, names: list[str], listed: list[WordRecord]) -> str:
        if self._scorer.settings.is_papers:
            return ", ".join(names) or NO_CLEAR_CONCEPT
        # Graphs know numbers by obscure names, such as cardinal.
        is_numbers = verdict.pattern == NUMBERS
        links = [int((self._ranks[self._members(each)] < LEADING_WORDS).sum()) for each in verdict.concepts]
        parts = [verdict.pattern, *names[:1]] if verdict.is_spelling or is_numbers else with_narrower(names, links)
        is_loose = verdict.grade != "strong" or verdict.measured.is_loose or is_numbers
        needs_examples = (len(names) < MOST_PARTS or is_numbers) and is_loose
        words = examples((word["word"] for word in listed), " ".join(names)) if needs_examples else []
        return with_examples(parts, words) or NO_WORDS

    def _word_records(self, base: int, top: Ints, concepts: list[int], relations: list[int]) -> list[WordRecord]:
        coefficients = self._assessment.top.coefficients(base)[: len(top)].tolist()
        return [
            WordRecord(
                word=self._words.spellings[word],
                coefficient=float(f"{value:.6g}"),
                relation=self._relation_names[relation] if concept >= 0 else "",
                concept=self._names[concept] if concept >= 0 else "",
            )
            for word, value, concept, relation in zip(top.tolist(), coefficients, concepts, relations, strict=False)
        ]

    def _concept_records(self, verdict: Verdict, listed: list[WordRecord]) -> dict[int, ConceptRecord]:
        label, settings, records = verdict.measured.label, self._scorer.settings, {}
        shown = verdict.concepts
        for concept, score in chain(label.concepts.items(), islice(label.runners_up.items(), self._kept_runners_up)):
            ranks, name = self._ranks[self._members(concept)], self._names[concept]
            overlap = int(np.count_nonzero(ranks < len(self._ranks)))
            if settings.is_papers:
                leading = self._links.pair_relations[self._links.pairs_of(concept)][
                    np.argsort(ranks)[: min(overlap, LISTED_WORDS)]
                ]
                text = papers_name(name, clear_relation([self._links.graph.relations[each] for each in leading]))
            elif concept not in shown:
                text = plain_name(name)
            else:
                relations = [word["relation"] for word in listed if word["concept"] == name]
                relation = clear_relation(relations) if ITSELF not in relations else ""
                # “Parts of africa” says more than “africa”, so the graph must say it of most of the words.
                is_phrased = 2 * relations.count(relation) > len(listed) and settings.label_language == "en"
                text = plain_name(name, relation if is_phrased else "")
            p = verdict.p if concept in shown else None
            records[concept] = ConceptRecord(
                concept=name, label=text, score=score, overlap=overlap, size=len(ranks), p=p
            )
        return records

    def _members(self, concept: int) -> Ints:
        """Its rows of C."""
        if (place := concept - self._scorer.lexicon.first_class) >= 0:
            return self._class_members[place]
        return self._links.pair_words[self._links.pairs_of(concept)]

    def _languages(self, top: Ints) -> list[str]:
        if not self._words.languages:
            return []
        counts = Counter(self._words.languages[word] for word in top.tolist())
        return [name for name, count in counts.most_common() if name and count >= LEAST_LANGUAGE_SHARE * len(top)]

    def _nppmi(self, concepts: list[int], active: int, visible: Bools | None = None) -> float:
        """NPPMI of the base at hand with the first of `concepts`."""
        if not concepts:
            return 0.0
        members = self._members(concepts[0])
        members = members if visible is None else members[visible[self._links.pairs_of(concepts[0])]]
        shared = int(np.count_nonzero(self._ranks[members] < len(self._ranks)))
        return float(nppmi(shared, len(members), active, len(self._ranks)))
