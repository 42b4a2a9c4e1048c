"""Whether a concept is true of the whole texts that a base fires on. Their top words can mislead: a rare word stands
in few texts, and a graph links “pending” to *stay*."""

from dataclasses import dataclass, replace

import numpy as np

from engine.core.arrays import Floats, Ints, Sparse
from engine.knowledge.word_classes import is_function_word
from engine.labels.evidence import Evidence
from engine.labels.label import Label

# A bound on time.
STRONGEST = 100
# So much of the base's texts must have a word of the concept, beyond the share of all texts that do.
LEAST_EXCESS = 0.35
# Unless they have the concept's own word, so much must be left without the commonest of its words.
LEAST_REST = 0.25


@dataclass(frozen=True)
class TextCodes:
    # Texts × the labeller's words, 1 where the text has the word; and bases × texts.
    words: Sparse
    by_base: Sparse


def true_of_texts(labels: list[Label], texts: TextCodes, evidence: Evidence) -> list[Label]:
    """The same labels, but a concept that the texts do not bear out is only a runner-up."""
    lexicon, words_of, texts_of = evidence.lexicon, evidence.linked.T.tocsr(), texts.words.T.tocsr()

    def is_true(concept: int, rows: Ints, weights: Floats) -> bool:
        def excess(words: Ints) -> float:
            """The share of the base's texts that have one of these, less that of all texts."""
            has = np.zeros(texts_of.shape[1], bool)
            has[texts_of[words].indices] = True
            return float(has[rows] @ weights - has.mean())

        words = words_of.indices[slice(*words_of.indptr[concept : concept + 2])]
        if is_function_word(lexicon.concept_names[concept]) or not len(words):
            return False
        stems = lexicon.word_stems[words]
        others = words[stems != np.bincount(stems, texts_of[words][:, rows] @ weights).argmax()]
        is_said = excess(words[stems == lexicon.own_stems[concept]]) >= LEAST_EXCESS
        return is_said or (excess(words) >= LEAST_EXCESS and excess(others) >= LEAST_REST)

    def narrowed(base: int, label: Label) -> Label:
        entries = slice(*texts.by_base.indptr[base : base + 2])
        order = np.argsort(-texts.by_base.data[entries], kind="stable")[:STRONGEST]
        rows, squares = texts.by_base.indices[entries][order], np.square(texts.by_base.data[entries][order])
        kept = {each: score for each, score in label.concepts.items() if is_true(each, rows, squares / squares.sum())}
        others = {each: score for each, score in (label.concepts | label.runners_up).items() if each not in kept}
        return replace(label, concepts=kept, runners_up=others)

    return list(map(narrowed, range(len(labels)), labels))
