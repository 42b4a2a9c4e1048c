"""Small graphs, words and codes, as plain arrays."""

import numpy as np
from scipy import sparse

from engine.core.progress import Progress
from engine.knowledge.edges import Edges
from engine.labels.describing import describe
from engine.labels.graph import Graph, translated
from engine.labels.lexicon import Words, directions_of
from engine.labels.random_bases import SHUFFLED_ALIKE, RandomBases, shuffled_alike
from engine.labels.scorer import Scorer
from engine.labels.settings import LabelSettings
from engine.labels.top_words import TopWords

RELATIONS = ["IsA", "RelatedTo", "Synonym", "Antonym", "PartOf", "FormOf", "UsedFor", "NotDesires"]


def make_scorer(edges, words, vectors, **settings):
    """`edges` are (relation, start, end). A term that starts with ~ is foreign."""
    terms, relations = sorted({term for _, *ends in edges for term in ends}), sorted({edge[0] for edge in edges})
    ids = {term: number for number, term in enumerate(terms)}
    columns = np.array([(ids[start], ids[end], relations.index(relation)) for relation, start, end in edges]).T
    concepts = range(sum(not term.startswith("~") for term in terms))
    graph = Graph(Edges(*columns, np.ones(len(edges))), relations, concepts, lambda ids: [terms[at] for at in ids])
    places = np.array([place for place, word in enumerate(words) if word in ids])
    word_ids, vectors = np.array([ids[words[place]] for place in places]), np.asarray(vectors, np.float32)
    graph = translated(graph, word_ids) if len(concepts) < len(terms) else graph
    known = Words(words, directions_of(vectors.__getitem__, len(words)), places, word_ids)
    return Scorer(graph, known, LabelSettings(**{"label_language": "en", **settings}))


def assess(scorer, codes):
    alike = np.zeros(len(codes))
    null = shuffled_alike(sparse.csr_array(codes), alike, alike, np.random.default_rng(0))
    top = TopWords(codes)
    return scorer.assess(top, scorer.calibrate({SHUFFLED_ALIKE: RandomBases(null)}, top))


def label(edges, words, codes, vectors=None, **settings):
    codes = np.asarray(codes)
    scorer = make_scorer(edges, words, codes if vectors is None else vectors, **settings)
    return describe(scorer, assess(scorer, codes), Progress())


def codes_ranking(words, *rankings):
    """A base for each list of words, with coefficients that fall in its order."""
    codes = np.zeros((len(words), len(rankings)))
    for base, ranking in enumerate(rankings):
        codes[[words.index(word) for word in ranking], base] = np.linspace(2, 1, len(ranking))
    return codes


def topics(seed, count=8, size=25, bases=12):
    """Edges, words and codes in which base b leans to topic b, and each topic's first words are its concepts."""
    random = np.random.default_rng(seed)
    words = [f"{row}w" for row in range(count * size)]
    edges = {("UsedFor", word, "anything") for word in words}
    for row, word in enumerate(words):
        first = row - row % size
        ends = [first + each for each in range(3) if random.random() < 0.7]
        ends += [first + random.integers(size), random.integers(len(words))]
        edges |= {(random.choice(RELATIONS), word, words[end]) for end in ends if end != row}
    is_topical = np.arange(len(words))[:, None] // size == np.arange(bases)
    is_active = random.random(is_topical.shape) < np.where(is_topical, 0.8, random.uniform(0.02, 0.45, bases))
    # Rounded, so that there are ties.
    return sorted(edges), words, is_active * (random.uniform(0.1, 1, is_active.shape) + is_topical).round(1)
