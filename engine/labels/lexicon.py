"""What is known of words and concepts apart from the edges between them."""

from functools import cached_property

import numpy as np

from engine.core.arrays import Floats, Ints, unit_rows
from engine.core.threads import blocks
from engine.knowledge.terms import split_uri
from engine.labels.links import Links
from engine.store.run import Run

BLOCK_ROWS = 2048


class Lexicon:
    def __init__(self, run: Run, links: Links) -> None:
        self._run = run
        self.concept_names = [split_uri(uri)[1] for uri in run.knowledge.uris(links.concept_ids)]
        # Each concept's own place in the vocabulary, or -1 where it is not an embedded word.
        self.concept_words: Ints = links.positions(links.word_ids)[links.concept_ids]

    @cached_property
    def directions(self) -> Floats:
        """The vocabulary's vectors, centred and of length 1. For imported codes, which have none, they are 0."""
        rows = self._run.vocabulary.rows
        if self._run.vectors is None:
            return np.zeros((len(rows), 1), np.float32)
        vectors = np.empty((len(rows), self._run.vectors.matrix.shape[1]), np.float32)
        for block in blocks(len(rows), BLOCK_ROWS):
            vectors[block] = self._run.dense(rows[block])
        mean = vectors.mean(axis=0, dtype=np.float64).astype(np.float32)
        for block in blocks(len(rows), BLOCK_ROWS):
            vectors[block] = unit_rows(vectors[block] - mean)
        return vectors
