"""Hand a run's labels and strongest places to the search index."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from engine.coding.examples import Examples
from engine.labels.rules.matcher import Sites
from engine.labels.rules.places import Places
from engine.labels.search.index import Entry, Index, Part, text_entries
from engine.labels.search.profiles import CONCEPT, class_entries, label_parts, listed_entries, place_parts
from engine.labels.wording import FOR_EXAMPLE
from engine.models.context import Context
from engine.operations.search.indexing import has_english, word_trust
from engine.store.labels import NO_CLEAR_EFFECT, StoredLabels
from engine.store.run import Run
from engine.vectors.occurrences import Occurrences

# A bound on time: where their texts have more rows than this, each base gives fewer of its strongest places.
MOST_ROWS = 1_500_000
# What the words of an imported explanation weigh, and the first token that a base promotes.
EXPLANATION, LEAD = 0.5, 0.5


def index_of(run: Run) -> Index:
    labels, bases, is_english = StoredLabels(run.workspace, run.item), run.item.facts.bases, has_english(run.item)
    parts = list(label_parts(labels.given_bases(), bases, word_trust(run.item), is_english))
    parts.append(Index.of(_other_entries(labels, is_english), bases).as_part())
    if contexts := run.rows.contexts:
        parts += _strongest_places(run, contexts)
    index = Index.sum(parts, bases)
    index.peaks = np.zeros(bases, np.float32)
    np.maximum.at(index.peaks, run.codes.indices, run.codes.data)
    return index


def _other_entries(labels: StoredLabels, is_english: bool) -> Iterator[Entry]:
    for base, text in labels.explanations.items():
        yield from text_entries(base, "on", text, EXPLANATION, is_english)
    for lead in (each for each in labels.leads() if each["leads_to"] != NO_CLEAR_EFFECT):
        name = lead["leads_name"].replace(FOR_EXAMPLE, "")
        yield from text_entries(lead["base"], "leads to", name, CONCEPT, is_english)
        for entries in (listed_entries, class_entries):
            yield from entries(lead["base"], "leads to", lead["promotes"], LEAD, is_english)


def _strongest_places(run: Run, contexts: Occurrences) -> Iterator[Part]:
    examples, texts_of = Examples.load(run.item.folder), contexts.places[0]
    for depth in range(examples.top_rows.shape[1], 0, -1):
        bases, ranks = np.nonzero(examples.top_rows[:, :depth] >= 0)
        rows, places = np.unique(examples.top_rows[bases, ranks], return_inverse=True)
        texts, firsts = np.unique(texts_of[rows], return_index=True)
        if (texts_of.searchsorted(texts + 1) - texts_of.searchsorted(texts)).sum() <= MOST_ROWS:
            break
    if not len(rows):
        return
    values = examples.top_values[bases, ranks]
    shares = sparse.csr_array((values / np.bincount(bases, values)[bases], (bases, places)), dtype=np.float32)
    spans = np.split(contexts.places[1:, rows].T, firsts[1:])
    read = (Context(contexts.sentence(text), each.tolist()) for text, each in zip(texts.tolist(), spans, strict=True))
    sites = Sites(Places.of(read, run.rows.unit == "sentence"), np.arange(len(rows)))
    yield from place_parts(sites, shares, has_english(run.item))
