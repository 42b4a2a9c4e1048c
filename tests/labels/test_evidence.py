import numpy as np
import pytest

from engine.labels.concept_words import concept_words
from engine.labels.evidence import Evidence
from engine.labels.settings import LabelSettings
from engine.operations.labels.labelling import scorer_for
from engine.store.items import RunItem
from engine.store.run import Run
from tests.labels import plain
from tests.labels.worlds import make_scorer, topics


def credit_for_dog(edges, hidden=()):
    """Each word's credit for the concept dog, with the pairs of the `hidden` words hidden."""
    words = sorted({term for _, *ends in edges for term in ends})
    scorer = make_scorer(edges, words, np.ones((len(words), 1)), concept_size=0)
    links, dog = scorer.links, scorer.lexicon.concept_names.index("dog")
    visible = ~((links.pair_concepts == dog) & np.isin(links.pair_words, [words.index(word) for word in hidden]))
    column = Evidence(links, visible, scorer.lexicon).credit.toarray()[:, dog]
    return {word: round(float(value), 2) for word, value in zip(words, column, strict=True) if value}


def test_credit_worked_by_hand():
    edges = [
        *(("IsA", "hound", "dog"), ("IsA", "beagle", "hound"), ("FormOf", "hounds", "hound")),
        *(("IsA", "mutt", "dog"), ("Synonym", "mutt", "cur"), ("Synonym", "cur", "coward")),
        *(("Antonym", "cat", "dog"), ("NotDesires", "postman", "dog"), ("IsA", "dog", "pet")),
    ]
    assert credit_for_dog(edges) == {"dog": 1, "hound": 1, "mutt": 1, "hounds": 1, "cur": 0.5, "beagle": 0.3}
    assert credit_for_dog(edges, hidden=["hound"]) == {"dog": 1, "mutt": 1, "cur": 0.5}


def test_a_hidden_symmetric_pair_does_not_return_by_its_mirror_image():
    edges = [("Synonym", "dog", "hound"), ("FormOf", "hounds", "hound"), ("IsA", "mutt", "dog")]
    assert credit_for_dog(edges, hidden=["hound"]) == {"dog": 1, "mutt": 1}


@pytest.mark.parametrize("seed", [0, 1])
def test_refitting_sees_what_it_would_if_the_test_pairs_had_never_been_edges(seed):
    edges, words, codes = topics(seed)
    scorer = make_scorer(edges, words, codes, concept_size=0)
    is_training = scorer.links.training_pairs(seed)
    test = plain.sets_of(scorer, words, ~is_training)
    hidden = {frozenset((word, concept)) for concept, members in test.items() for word in members}
    # One edge to a term that is nobody's concept keeps every word in the vocabulary.
    kept = [edge for edge in edges if frozenset(edge[1:]) not in hidden] + [("HasA", "lone", word) for word in words]
    blind = make_scorer(kept, words, codes, concept_size=0)

    def indirect_credit(scorer, visible):
        evidence = Evidence(scorer.links, visible, scorer.lexicon)
        credit, lemmas = evidence.credit.tocoo(), dict(zip(words, np.array([*words, ""])[evidence.lemmas], strict=True))
        pairs = zip(credit.row, credit.col, credit.data.round(5), strict=True)
        found = {(words[word], scorer.lexicon.concept_names[concept]): value for word, concept, value in pairs}
        return {
            pair: value
            for pair, value in found.items()
            if not {pair[0], lemmas[pair[0]]} & {*training[pair[1]], pair[1]}
        }

    training = plain.sets_of(scorer, words, is_training)
    seen = indirect_credit(scorer, is_training)
    assert len(seen) > 50
    assert seen == indirect_credit(blind, np.ones(len(blind.links.pair_words), bool))


def test_one_concepts_words_are_its_column_of_c(filled):
    run = Run(filled, filled.item(RunItem, "greedy"))
    links = scorer_for(run, LabelSettings(concept_size=0)).links
    for concept, term_id in enumerate(links.concept_ids):
        found, pairs = concept_words(run.knowledge, run.vocabulary, term_id), links.pairs_of(concept)
        assert found.words.tolist() == links.pair_words[pairs].tolist()
        assert found.relations == [links.graph.relations[relation] for relation in links.pair_relations[pairs]]
    assert concept_words(run.knowledge, run.vocabulary, -1).relations == []
