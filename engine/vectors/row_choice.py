"""Which of a long text's dense rows are worth keeping."""

import numpy as np

from engine.core.arrays import Bools, Ints
from engine.vectors.occurrence_index import WordIndex, shuffled_by_word

# Enough to learn a dictionary from, and to test it and its controls on.
SAMPLE_ROWS = 250_000
# Labels rest on a few rows of each word. The many rarer words, most of which no graph knows, get one.
COMMON_WORDS, ROWS_PER_WORD = 50_000, 8


def in_random_sentences(sentences: Ints, count: int, seed: int) -> Bools:
    """For rows of these sentences, whether each is in those that are drawn until they have so many rows."""
    sizes = np.bincount(sentences)
    order = np.random.default_rng(seed).permutation(len(sizes))
    is_drawn = np.zeros(len(sizes), bool)
    is_drawn[order[: np.cumsum(sizes[order]).searchsorted(count) + 1]] = True
    return np.asarray(is_drawn[sentences])


def with_each_word(is_sampled: Bools, index: WordIndex, seed: int) -> Bools:
    """The sample, and random further rows of the words that have too few in it."""
    counts, in_sample = np.bincount(index.words), is_sampled[index.rows]
    wanted = np.ones_like(counts)
    wanted[np.argsort(-counts, kind="stable")[:COMMON_WORDS]] = ROWS_PER_WORD
    wanted -= np.bincount(index.words[in_sample], minlength=len(counts))
    others = np.flatnonzero((wanted > 0)[index.words] & ~in_sample)
    others = others[shuffled_by_word(index.words[others], seed)]
    words = index.words[others]
    is_kept = is_sampled.copy()
    is_kept[index.rows[others[np.arange(len(words)) - words.searchsorted(words) < wanted[words]]]] = True
    return is_kept
