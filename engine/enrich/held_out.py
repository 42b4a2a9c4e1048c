"""Stand-ins for people's ratings, made from edges that a method is not allowed to see."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from engine.core.arrays import Bools, Ints
from engine.enrich.word_graph import WordGraph, both_ways

# People rate everyday words, so pairs are drawn among those with the most associations.
COMMON_WORDS = 5000
PAIRS_PER_CLASS = 800
# No class gives up more than this share of its pairs.
LARGEST_SHARE = 0.3
# Words that start alike are mostly forms of one word, which rated sets leave out.
STEM_LETTERS = 4
# A hypernym with more words than this under it is too broad to make them siblings.
LARGEST_FAMILY = 60

# The grade of each class of pairs in each task.
GRADES = {
    "similarity": {
        "synonyms": 4,
        "hypernyms": 3,
        "siblings": 2,
        "remote synonyms": 2,
        "remote hypernyms": 1,
        "strong": 1,
        "antonyms": 0,
        "random": 0,
    },
    "relatedness": {"strong": 3, "weak": 2, "indirect": 1, "random": 0},
}


@dataclass(frozen=True)
class HeldOut:
    """What is left of a graph, and for each task the first rows, second rows and grades of its pairs."""

    graph: WordGraph
    tasks: dict[str, tuple[Ints, Ints, Ints]]


def most_connected(degrees: Ints, count: int) -> Ints:
    """Ascending rows of the words of highest degree."""
    return np.sort(np.argsort(-degrees, kind="stable")[:count])


def hold_out(graph: WordGraph, seed: int) -> HeldOut:
    """Draw pairs of each class, and hide the edges that put them in it."""
    random = np.random.default_rng(seed)
    ends = np.stack([graph.pairs.first, graph.pairs.second])
    eligible = _are_everyday(graph, ends)
    classes: dict[str, Ints] = {}
    hidden = np.zeros(len(graph.start), dtype=bool)
    for name, (members, kinds) in _classify(graph).items():
        candidates = random.permutation(np.flatnonzero(members & eligible))
        count = min(PAIRS_PER_CLASS, int(LARGEST_SHARE * len(candidates)))
        if not kinds:
            # These lose no edge. They are the foils of the third below that loses only its associations.
            classes[name] = ends[:, candidates[: count // 3]]
            continue
        pairs = classes[name] = ends[:, candidates[:count]]
        # A knowledge base knows something of many rated pairs, so only a third lose all their edges.
        hidden |= graph.edges_between(*pairs[:, 0::3])
        hidden[_heaviest_edges(graph, pairs[:, 1::3], kinds)] = True
        hidden |= graph.edges_between(*pairs[:, 2::3]) & graph.is_kind("associated", "antonym")
    for name, pairs in _unjoined(graph, ends[:, eligible], classes["weak"], random).items():
        classes[name] = pairs[:, (pairs[0] != pairs[1]) & ~graph.joins(*pairs)]

    rest = graph.without(hidden)
    # Relatedness is graded by the number of edges, so any that were left would give the answer away.
    unseen = {name: pairs[:, ~rest.joins(*pairs)] for name, pairs in classes.items()}
    return HeldOut(rest, {"similarity": _task("similarity", classes), "relatedness": _task("relatedness", unseen)})


def _task(name: str, classes: dict[str, Ints]) -> tuple[Ints, Ints, Ints]:
    grades = GRADES[name]
    first, second = np.hstack([classes[each] for each in grades])
    return first, second, np.repeat(list(grades.values()), [classes[each].shape[1] for each in grades])


def _are_everyday(graph: WordGraph, ends: Ints) -> Bools:
    associations = np.bincount(ends[:, graph.pairs.weights["associated"] > 0].ravel(), minlength=graph.word_count)
    common = np.isin(ends, most_connected(associations, COMMON_WORDS)).all(axis=0)
    stems = np.zeros(graph.word_count, dtype=f"U{STEM_LETTERS}")
    stems[list(graph.word_rows.values())] = list(graph.word_rows)
    everyday: Bools = common & (stems[ends[0]] != stems[ends[1]])
    return everyday


def _classify(graph: WordGraph) -> dict[str, tuple[Bools, tuple[str, ...]]]:
    """Classes of joined pairs that do not overlap, each with the kinds of edge that tell it."""
    weights = graph.pairs.weights
    has = {kind: weight > 0 for kind, weight in weights.items()}
    alike = has["synonym"] | has["similar"]
    associated = has["associated"] & ~(alike | has["antonym"] | has["hypernym"] | has["form"])
    siblings = associated & _share_a_hypernym(graph)
    synonyms = alike & ~has["antonym"]
    # A lone IsA or Antonym of weight 1 is often a slip of the crowd, such as "birthday IsA happy".
    hypernyms = (weights["hypernym"] > 1) & ~alike & ~has["antonym"]
    # Words that nobody associates are mostly alike only in some remote sense, such as "make" and "hold".
    return {
        "synonyms": (synonyms & has["associated"], ("synonym", "similar")),
        "remote synonyms": (synonyms & ~has["associated"], ()),
        "hypernyms": (hypernyms & has["associated"], ("hypernym",)),
        "remote hypernyms": (hypernyms & ~has["associated"], ()),
        "antonyms": ((weights["antonym"] > 1) & ~alike, ("antonym",)),
        "siblings": (siblings, ("associated",)),
        "strong": (associated & ~siblings & (weights["associated"] > 2), ("associated",)),
        "weak": (associated & ~siblings & (weights["associated"] <= 1), ("associated",)),
    }


def _share_a_hypernym(graph: WordGraph) -> Bools:
    upward = graph.is_kind("hypernym") & (graph.rows[graph.start] >= 0) & (graph.weight > 1)
    entries = (np.ones(upward.sum()), (graph.rows[graph.start[upward]], graph.end[upward]))
    parents = sparse.csr_array(entries, shape=(graph.word_count, len(graph.terms))).sign()
    parents = parents[:, parents.sum(axis=0) <= LARGEST_FAMILY]
    shared: Bools = (parents[graph.pairs.first] * parents[graph.pairs.second]).sum(axis=1) > 0
    return shared


def _heaviest_edges(graph: WordGraph, pairs: Ints, kinds: tuple[str, ...]) -> Ints:
    edges = np.flatnonzero(graph.edges_between(*pairs) & graph.is_kind(*kinds))
    edges = edges[np.argsort(-graph.weight[edges], kind="stable")]
    return edges[np.unique(graph.edge_keys[edges], return_index=True)[1]]


def _unjoined(graph: WordGraph, eligible: Ints, weak: Ints, random: np.random.Generator) -> dict[str, Ints]:
    """Stretch held-out pairs by one more edge, and shuffle them."""
    links = both_ways(eligible[0], eligible[1], np.ones(eligible.shape[1]), graph.word_count)
    onward = links.indices[random.integers(links.indptr[weak[1]], links.indptr[weak[1] + 1])]
    return {"indirect": np.stack([weak[0], onward]), "random": np.stack([weak[0], random.permutation(weak[1])])}
