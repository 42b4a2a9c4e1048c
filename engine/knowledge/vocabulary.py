"""The embedded words that the knowledge base knows best."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from engine.core.arrays import Ints, damaged
from engine.knowledge.base import KnowledgeBase
from engine.knowledge.terms import language_and_text, lowered, split_uri

VOCABULARY_FILE = "vocabulary.json"


@dataclass(frozen=True)
class Vocabulary:
    """Ascending rows of the vectors, with the id and the bare term that each meets."""

    rows: Ints
    ids: Ints
    terms: list[str]

    def __len__(self) -> int:
        return len(self.terms)

    def only(self, places: Ints) -> Self:
        return type(self)(self.rows[places], self.ids[places], [self.terms[place] for place in places.tolist()])

    def save(self, folder: Path) -> None:
        record = {"rows": self.rows.tolist(), "ids": self.ids.tolist(), "terms": self.terms}
        (folder / VOCABULARY_FILE).write_text(json.dumps(record), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self:
        try:
            record = json.loads((folder / VOCABULARY_FILE).read_bytes())
        except (FileNotFoundError, ValueError) as error:
            raise damaged(folder / VOCABULARY_FILE) from error
        return cls(np.array(record["rows"], np.int64), np.array(record["ids"], np.int32), record["terms"])


def meet_terms(words: Sequence[str], knowledge: KnowledgeBase, language: str) -> Vocabulary:
    """Every term of the language that a word meets, with one row: the closest spelling, and then the earliest."""
    ids, own = knowledge.find_words(words, language), knowledge.terms_in(language)
    rows = np.flatnonzero((ids >= own.start) & (ids < own.stop) & (knowledge.degrees(ids) > 0))
    terms = [split_uri(uri)[1] for uri in knowledge.uris(ids[rows])]
    distances = [_distance(words[row], term, language) for row, term in zip(rows.tolist(), terms, strict=True)]
    order = np.argsort(distances, kind="stable")
    chosen = np.sort(order[np.unique(ids[rows[order]], return_index=True)[1]])
    return Vocabulary(rows, ids[rows], terms).only(chosen)


def _distance(word: str, term: str, language: str) -> int:
    if word == term:
        return 0
    language, text = language_and_text(word, language)
    return 1 if lowered(text, language) == term else 2


def choose_vocabulary(words: Sequence[str], knowledge: KnowledgeBase, language: str, size: int) -> Vocabulary:
    """The `size` words of highest degree. The earlier word wins a tie."""
    met = meet_terms(words, knowledge, language)
    return met.only(np.sort(np.argsort(-knowledge.degrees(met.ids), kind="stable")[:size]))
