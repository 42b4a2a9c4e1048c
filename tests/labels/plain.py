"""Labels and scores, loop by loop, on sets of words."""

from math import log
from statistics import fmean, pstdev

SYMMETRIC = {"RelatedTo", "Synonym", "Antonym", "DistinctFrom", "LocatedNear", "SimilarTo", "EtymologicallyRelatedTo"}


def both_ways(edges):
    return {*edges, *((relation, end, start) for relation, start, end in edges if relation in SYMMETRIC)}


def concept_sets(edges, words, concept_size):
    linked = {}
    for _, start, end in both_ways(edges):
        if start in words:
            linked.setdefault(end, set()).add(start)
    return {concept: members for concept, members in sorted(linked.items()) if len(members) > concept_size}


def sets_of(scorer, words, pairs):
    """The product's chosen pairs, in the form of `concept_sets`."""
    names = scorer.lexicon.concept_names[: scorer.lexicon.first_class]
    sets = {name: set() for name in names}
    for word, concept in zip(scorer.links.pair_words[pairs], scorer.links.pair_concepts[pairs], strict=True):
        sets[names[concept]].add(words[word])
    return sets


def rankings(words, codes):
    return [
        [words[row] for row in sorted(range(len(words)), key=lambda row: -column[row]) if column[row] > 0]
        for column in codes.T
    ]


def nppmi(first, second, count):
    joint = len(first & second) / count
    if joint in (0, 1):
        return 0
    return max(0, log(joint / (len(first) / count * len(second) / count)) / -log(joint))


def meta_concept(active, concepts, count, support):
    scores = {
        name: nppmi(active, members, count) for name, members in concepts.items() if len(active & members) >= support
    }
    if not any(scores.values()):
        return []
    best = max(scores, key=lambda name: round(scores[name], 12))
    closeness = {name: nppmi(concepts[best], members, count) for name, members in concepts.items() if name != best}
    return [best, *(name for name, value in closeness.items() if value >= max(0.5, 0.95 * max(closeness.values())))]


def mean_precision(ranking, relevant):
    return fmean(sum(word in relevant for word in ranking[:cut_off]) / cut_off for cut_off in range(1, 51))


def scores(ranked, labels, concepts, training):
    maps, heldout_maps, tabs, found = [], [], [], {}
    for ranking, label in zip(ranked, labels, strict=True):
        linked = {word for concept in label for word in concepts[concept]}
        trained = {word for concept in label for word in training[concept]}
        test = linked - trained
        maps.append(mean_precision(ranking, linked))
        heldout_maps.append(mean_precision([word for word in ranking if word not in trained], linked))
        tabs.append(len(test & set(ranking)) / len(test) if test else 0)
        for concept in label:
            found.setdefault(concept, set()).update(ranking)
    tests = {concept: concepts[concept] - training[concept] for concept in found}
    tacs = [len(test & found[concept]) / len(test) for concept, test in tests.items() if test]
    return {
        "map": fmean(maps),
        "heldout_map": fmean(heldout_maps),
        "tab": fmean(tabs),
        "tac": fmean(tacs),
        "tac_deviation": pstdev(tacs),
        "harmonic_mean": 2 / (1 / fmean(maps) + 1 / fmean(tabs)),
        "concepts_per_base": fmean(len(label) for label in labels if label),
        "refitted": sum(map(bool, labels)),
    }
