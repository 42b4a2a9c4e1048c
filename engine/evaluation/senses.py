"""Word-sense disambiguation: the baselines, Berend's (2020) method on sparse codes, and F1."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from engine.core.arrays import Bools, Floats, Ints, Sparse, unit_rows
from engine.core.threads import blocks
from engine.knowledge.sense_corpus import Instance
from engine.knowledge.wordnet import WordNet
from engine.labels.nppmi_labeller import nppmi

BLOCK_PAIRS = 8_192
RESAMPLES = 2_000


def membership(groups: Sequence[int] | Ints, members: Sequence[int] | Ints, shape: tuple[int, int]) -> Sparse:
    """Groups × members, counting each pair."""
    return sparse.csr_array((np.ones(len(groups), np.float32), (groups, members)), shape=shape, dtype=np.float32)


@dataclass(frozen=True)
class Tagged:
    """Instances, each with its dense row and its sparse code."""

    wordnet: WordNet
    instances: list[Instance]
    rows: Floats
    codes: Sparse

    def part(self, chosen: Ints) -> "Tagged":
        instances = [self.instances[place] for place in chosen]
        return Tagged(self.wordnet, instances, self.rows[chosen], self.codes[chosen])

    @cached_property
    def by_synset(self) -> Sparse:
        """Synsets × instances."""
        pairs = [(self.wordnet.synset_of[key], place) for place, each in enumerate(self.instances) for key in each.keys]
        synsets, places = np.array(pairs, np.int32).reshape(-1, 2).T
        return membership(synsets, places, (len(self.wordnet.synsets), len(self.instances)))


class Candidates:
    """Every pair of an instance and a sense of its lemma, by instance and then in WordNet's order."""

    def __init__(self, tagged: Tagged) -> None:
        self.tagged, wordnet = tagged, tagged.wordnet
        senses = [wordnet.senses(each.lemma, each.part_of_speech) for each in tagged.instances]
        self.keys = [key for keys in senses for key in keys]
        self.instances: Ints = np.repeat(np.arange(len(senses)), list(map(len, senses)))
        self.ranks: Ints = np.array([rank for keys in senses for rank in range(len(keys))], np.int32)
        # The distinct synsets, and each pair's place among them.
        synsets = np.array([wordnet.synset_of[key] for key in self.keys], np.int32)
        self.synsets, self.places = np.unique(synsets, return_inverse=True)
        pairs = zip(self.keys, self.instances, strict=True)
        self.is_right: Bools = np.array([key in tagged.instances[place].keys for key, place in pairs], bool)

    def best(self, scores: Floats) -> Ints:
        """The pair of highest score for each instance that has any. WordNet's earlier sense wins a tie."""
        return np.lexsort((-scores, self.instances)).compress(self.ranks == 0)

    def products(self, by_synset: Floats, by_instance: Floats) -> Floats:
        """For each pair, the inner product of its rows. `by_synset` follows `synsets`."""
        parts = (
            np.vecdot(by_synset[self.places[block]], by_instance[self.instances[block]])
            for block in blocks(len(self.keys), BLOCK_PAIRS)
        )
        return np.concatenate([np.zeros(0, np.float32), *parts])


def dense_scores(train: Tagged, candidates: Candidates) -> Floats:
    """The cosine with each synset's mean row. A synset that was never seen comes last."""
    seen = train.by_synset[candidates.synsets]
    cosines = candidates.products(unit_rows(seen @ unit_rows(train.rows)), unit_rows(candidates.tagged.rows))
    return np.where(seen.sum(axis=1)[candidates.places] > 0, cosines, -np.inf)


def sparse_scores(train: Tagged, candidates: Candidates) -> Floats:
    """The product of each code with its synset's NPPMI over the bases, where every code sums to 1."""
    table = (train.by_synset @ _shares(train.codes)).astype(np.float64)
    by_synset, by_base, total = table.sum(axis=1), table.sum(axis=0), table.sum()
    table = table[candidates.synsets].tocoo()
    table.data = nppmi(table.data, by_synset[candidates.synsets][table.row], by_base[table.col], total)
    codes = _shares(candidates.tagged.codes)[candidates.instances].tocoo()
    if not codes.nnz:
        return np.zeros(len(candidates.keys))
    products = table.tocsr()[candidates.places[codes.row], codes.col] * codes.data
    return np.bincount(codes.row, products, len(candidates.keys)).astype(np.float64)


def _shares(codes: Sparse) -> Sparse:
    return sparse.diags_array(1 / codes.sum(axis=1).clip(1e-30)) @ codes


class Score(NamedTuple):
    """F1 in percent, and its gain over another method, each with a 95% interval."""

    f1: float
    low: float
    high: float
    gain: float
    gain_low: float
    gain_high: float


def f1(candidates: Candidates, answers: Ints, among: Bools) -> float | None:
    """Over some of the instances. One whose lemma WordNet lacks has no answer, which lowers recall only."""
    answers = answers[among[candidates.instances[answers]]]
    return float(200 * candidates.is_right[answers].sum() / (len(answers) + among.sum())) if among.any() else None


def score_methods(candidates: Candidates, answers: Mapping[str, Ints], reference: str, seed: int) -> dict[str, Score]:
    """Intervals come from resampling whole sentences, the same ones for every method."""
    sentences = np.array([each.sentence for each in candidates.tagged.instances])
    of_pair, count = sentences[candidates.instances], sentences.max() + 1
    right = np.array([np.bincount(of_pair[each], candidates.is_right[each], count) for each in answers.values()])
    # F1 is twice the right answers over the instances and the answers.
    asked = np.bincount(sentences, minlength=count) + np.bincount(of_pair[candidates.ranks == 0], minlength=count)
    random, present = np.random.default_rng(seed), np.flatnonzero(asked)
    draws = (present if draw == 0 else random.choice(present, len(present)) for draw in range(RESAMPLES + 1))
    scores = np.array([200 * right[:, draw].sum(axis=1) / asked[draw].sum() for draw in draws]).T

    def estimate(values: Floats) -> list[float]:
        return [float(values[0]), *np.percentile(values[1:], [2.5, 97.5]).tolist()]

    gains = scores - scores[list(answers).index(reference)]
    return {name: Score(*estimate(scores[row]), *estimate(gains[row])) for row, name in enumerate(answers)}
