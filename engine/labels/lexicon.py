"""What is known of words and concepts apart from the edges between them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from engine.core.arrays import Bools, Floats, Ints, Sparse, unit_rows
from engine.core.threads import blocks, one_blas_thread, parallel_map
from engine.knowledge.word_classes import NAME_CLASSES
from engine.labels.class_links import CLASS_TERMS, class_links
from engine.labels.links import Links
from engine.labels.top_words import BLOCK_ROWS, capped, indicator
from engine.labels.word_forms import lemmas

# A memory bound. Wider vectors are projected at random, which keeps their cosines to about 0.03.
MOST_DIMENSIONS = 512
# Words that share so many letters count as one, and a label names one of them: not “danger · dangerous”.
STEM = 6
# So large a share of one word's meaning, or of several together, makes a translation as good as the word itself.
# Without it, minor meanings lead: “death” names terra, terrestre, vita.
MAIN_TRANSLATION = 0.4
# What a cosine means differs among vectors. So it is measured against the cosine of a typical word with its neighbour
# of this rank, in a sample of so many words.
NEIGHBOUR, SAMPLE_WORDS = 10, 100
# In a vocabulary of a few hundred, that neighbour has nothing to do with the word.
LEAST_NEIGHBOUR_COSINE = 0.2
# Words come commonest first.
COMMON_SHARE = 0.01


@dataclass(frozen=True)
class Words:
    """The words that bases are described by. The codes to be labelled have a row for each."""

    spellings: Sequence[str]
    # Centred and of length 1; see `directions_of`.
    directions: Floats
    # The ascending places of those that the graph knows, which are the rows of C, and their terms' ids.
    vocabulary: Ints
    ids: Ints
    # Each word's language or "", where there are several.
    languages: Sequence[str] = ()


def directions_of(vectors: Callable[[slice], Sparse], count: int) -> Floats:
    """The directions of so many words, from a function that gives a block of their vectors or codes."""
    width = vectors(slice(1)).shape[1]
    signs = np.random.default_rng(0).integers(2, size=(width, MOST_DIMENSIONS), dtype=np.int8) * np.float32(2) - 1

    def narrowed(block: slice) -> Floats:
        rows = vectors(block)
        return np.asarray(
            rows @ signs if width > MOST_DIMENSIONS else rows.toarray() if sparse.issparse(rows) else rows
        )

    directions = np.concatenate(list(parallel_map(narrowed, blocks(count, BLOCK_ROWS))), dtype=np.float32)
    mean = directions.mean(axis=0, dtype=np.float64).astype(np.float32)
    for block in blocks(count, BLOCK_ROWS):
        directions[block] = unit_rows(directions[block] - mean)
    return directions


def _stems(names: Sequence[str], roots: Ints) -> Ints:
    """For each name, a number that it shares with those whose lemmas begin alike."""
    numbers: dict[str, int] = {}
    # Names such as item1 and item2 are not forms of one word.
    stems = (name[:STEM].lower() if name.isalpha() else name for name in names)
    return np.array([numbers.setdefault(stem, len(numbers)) for stem in stems], np.int32)[roots]


def _english(words: Words) -> Sequence[str]:
    """The spellings, with "" for those of other languages."""
    if not words.languages:
        return words.spellings
    return [word * (language == "en") for word, language in zip(words.spellings, words.languages, strict=True)]


def neighbour_cosine(directions: Floats) -> float:
    with one_blas_thread():
        cosines = directions[:: -(-len(directions) // SAMPLE_WORDS)] @ directions.T
    place = max(0, len(directions) - 1 - NEIGHBOUR)
    return max(LEAST_NEIGHBOUR_COSINE, float(np.median(np.partition(cosines, place)[:, place])))


class Lexicon:
    """Its concepts are the columns of C, and then the word classes."""

    def __init__(self, words: Words, links: Links, has_classes: bool) -> None:
        self.words, self.first_class = words, len(links.sizes)
        self.concept_names = [*links.graph.names(links.concept_ids), *(CLASS_TERMS if has_classes else ())]
        self.neighbour_cosine = neighbour_cosine(words.directions)
        # Words × classes.
        self.classes = class_links(_english(words)) if has_classes else sparse.csr_array((len(words.spellings), 0))
        # For each word, a bit for each class of names that it is in.
        names = self.classes[:, : len(NAME_CLASSES)]
        self.name_classes: Ints = (names @ 2 ** np.arange(names.shape[1])).astype(np.int32)
        # Each word's row of C, or -1.
        self.rows: Ints = np.full(len(words.spellings), -1, np.int32)
        self.rows[words.vocabulary] = np.arange(len(words.vocabulary))
        degrees = np.zeros(len(words.spellings), np.int64)
        degrees[words.vocabulary] = 1 + np.bincount(links.edges.start, minlength=links.term_count)[words.ids]
        found = lemmas(words.spellings, degrees, words.directions)
        # The row of C of each word's lemma, or -1.
        self.lemmas: Ints = np.where(found >= 0, self.rows[found], -1)
        self.word_stems = _stems(words.spellings, np.where(found >= 0, found, np.arange(len(found))))

        # Vocabulary × concepts: 1 where the word is the concept, or the share of a translation.
        concepts = np.arange(len(self.concept_names))
        own_rows = np.full(len(concepts), -1)
        own_rows[: self.first_class] = links.positions(words.ids)[links.concept_ids]
        self.own = indicator(own_rows, concepts, (len(words.ids), len(concepts)))
        if (translations := links.graph.translations) is not None:
            self.own = capped(self.own + self.widened(translations[words.ids][:, links.concept_ids]))
        self.is_word = self.own.sum(axis=0) > 0

        # For each concept, the one that is its lemma, or else itself.
        lemma_rows = np.where(own_rows >= 0, self.lemmas[words.vocabulary[own_rows]], -1)
        roots = np.where(lemma_rows >= 0, links.positions(links.concept_ids)[words.ids[lemma_rows]], -1)
        self.roots: Ints = np.where(roots >= 0, roots, concepts)
        self.concept_stems = _stems(self.concept_names, self.roots)
        # For each concept, the word that it is and that word's stem, or -1.
        self.own_words: Ints = np.where(own_rows >= 0, words.vocabulary[own_rows], -1)
        self.own_stems: Ints = np.where(own_rows >= 0, self.word_stems[self.own_words], -1)
        is_whole = len(words.ids) == len(words.spellings)
        self.vocabulary_directions = words.directions if is_whole else words.directions[words.vocabulary]
        self.name_directions = self._name_directions()
        self.has_name_direction = np.asarray(self.name_directions.any(axis=1))

    def is_common(self, words: Ints) -> Bools:
        """Whether they are among the first words, which lie near each other whatever they mean: take, us, will."""
        return words < COMMON_SHARE * len(self.words.spellings)

    def widened(self, matrix: Sparse) -> Sparse:
        """A CSR matrix with the columns of C, given empty ones for the classes."""
        return sparse.csr_array(
            (matrix.data, matrix.indices, matrix.indptr), (matrix.shape[0], len(self.concept_names))
        )

    def _name_directions(self) -> Floats:
        """That of each concept's own word, or of those that translate to it. A phrase takes the mean of its parts'.

        A name that is only a minor translation, or of which only a part is known, gets a shorter one.
        """
        named = np.flatnonzero(self.is_word)
        own = unit_rows(self.own.T.tocsr()[named] @ self.vocabulary_directions)
        own *= np.minimum(self.own.sum(axis=0)[named] / MAIN_TRANSLATION, 1)[:, None]
        places = {self.concept_names[concept]: place for place, concept in enumerate(named.tolist())}
        splits = [[name] if name in places else name.split("_") for name in self.concept_names]
        # The word “noun” does not lie near nouns.
        splits[self.first_class :] = [[]] * (len(splits) - self.first_class)
        lengths = np.array(list(map(len, splits)), int)
        concepts = np.repeat(np.arange(len(splits)), lengths)
        parts = np.array([places.get(part, -1) for split in splits for part in split], int)
        return np.asarray(indicator(concepts, parts, (len(splits), len(named)), 1 / lengths[concepts]) @ own)
