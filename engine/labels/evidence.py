"""The part of the knowledge base that a labeller may see, and what can be inferred from it."""

from collections.abc import Collection

import numpy as np
from scipy import sparse

from engine.core.arrays import Bools, Floats, Ints, Sparse, unit_rows
from engine.core.threads import blocks
from engine.labels.lexicon import Lexicon
from engine.labels.links import Links
from engine.labels.top_words import BLOCK_ROWS, capped, indicator

# Credit through these buys 0.002 of held-out MAP and 0.006 of identification.
ALIKE = frozenset({"Synonym", "SimilarTo", "FormOf", "DerivedFrom"})
# A memory bound: smaller shares are many, and change no score.
LEAST_SHARE = 0.3
KINDS = frozenset({"IsA", "InstanceOf", "MannerOf"})
INHERITED = KINDS | {"PartOf", "HasContext"}
# This buys under 0.001 of held-out MAP, but the grades of the paper's labels rest on it. A kind with more parents,
# such as “person” in crowd-sourced data, passes on nothing.
INHERITED_CREDIT, MOST_PARENTS = 0.3, 20
# How far a concept's direction is that of its words, not of its name: for a word, and for any other name. The first
# buys 13 strong labels, and the larger share for other names 18.
BY_WORDS, BY_WORDS_IF_UNNAMED = 0.2, 0.6
# The mean of so many words counts half, since that of a few lies near them whatever they share. Else odd small
# concepts win, as “train place” does over “station”.
FEW_WORDS = 10
# A concept is a whole, as a continent is, if more than this share of its words are parts of it.
WHOLE_SHARE = 0.25


class Evidence:
    """Nothing here follows from a pair of C that is not `visible`.

    `direct` is C itself. The other matrices have a row for every word, in the vocabulary or not. An ambiguous
    translation lowers their entries.

    - `linked` is 1 where the word or its lemma has an edge to the concept, or is the concept.
    - `classified` is 1 where that edge makes the word a kind or a part of the concept.
    - `within` is 1 where the word is a part of one of the concept's parts.
    - `credit` is how far, from 0 to 1, a word counts for a concept. Besides the links it holds the share of the
      word's synonyms that link to the concept, and a little if the word inherits a link from its kind.

    The word classes are seen only with the whole of C, so scores on hidden pairs are the graph's alone.
    """

    def __init__(self, links: Links, visible: Bools, lexicon: Lexicon, has_classes: bool = False) -> None:
        self.lexicon, self.direct = lexicon, links.matrix(visible)
        self.seen_share = float(visible.mean()) if len(visible) else 1.0
        # An edge that runs the other way would give a hidden pair away too.
        seen = _SeenEdges(links, ~links.joins(~visible))
        self.lemmas = _with_stated_forms(lexicon, seen)
        words, shape = np.arange(len(lexicon.rows)), (len(lexicon.rows), len(links.word_ids))
        forms = indicator(words, lexicon.rows, shape) + indicator(words, self.lemmas, shape)

        is_telling = visible & links.graph.has_relation(links.pair_relations, links.graph.telling)
        # The root softens a translation's share, which buys 0.002 of held-out MAP on Italian.
        certain = capped(lexicon.widened(links.matrix(is_telling, links.pair_shares)) + lexicon.own).sqrt()
        classes = lexicon.classes * has_classes
        beside = sparse.hstack([sparse.csr_array((len(words), lexicon.first_class)), classes], "csr", np.float32)
        self.linked: Sparse = capped(forms @ certain + beside)
        self.credit: Sparse = capped(forms @ (certain + lexicon.widened(_inferred(seen))) + beside)
        is_kind = visible & links.graph.has_relation(links.pair_relations, KINDS | {"PartOf"})
        self.classified: Sparse = capped(forms @ lexicon.widened(links.matrix(is_kind)))
        inheriting = links.pair_concepts[visible & links.graph.has_relation(links.pair_relations, INHERITED)]
        # Whether a concept is a kind, a whole or a field of several words.
        self.is_category: Bools = np.bincount(inheriting, minlength=len(lexicon.concept_names)) > 1
        self.linked_sizes: Ints = np.bincount(self.linked.indices, minlength=len(lexicon.concept_names))
        wholes, parts = forms @ seen.from_words(*seen.having({"PartOf"})), seen.to_concepts(*seen.having({"PartOf"}))
        self.is_part: Bools = wholes.sum(axis=1) > 0
        self.is_whole: Bools = lexicon.widened(parts[links.word_ids]).sum(axis=0) > WHOLE_SHARE * certain.sum(axis=0)
        self.within: Sparse = capped(lexicon.widened(wholes @ parts))
        self.sizes: Floats = self.credit.sum(axis=0).clip(min=1)
        # An inflected name, such as barrels, has few words but is no more specific than its lemma.
        self.rarities: Floats = np.log(len(words) / np.maximum(self.sizes, self.sizes[lexicon.roots])).clip(min=0)
        # For each concept, how many have as many words or more.
        self.rivals = len(self.sizes) - np.searchsorted(np.sort(self.linked_sizes), self.linked_sizes)
        self.directions = self._concept_directions(certain)
        self.directions[lexicon.first_class :] = unit_rows(classes.T @ lexicon.words.directions)

    def _concept_directions(self, certain: Sparse) -> Floats:
        """Shorter than 1 where name and words disagree."""
        lexicon = self.lexicon
        shares = np.where(lexicon.is_word, BY_WORDS, BY_WORDS_IF_UNNAMED) * self.sizes / (self.sizes + FEW_WORDS)
        shares[~lexicon.has_name_direction] = BY_WORDS_IF_UNNAMED
        directions: Floats = certain.T.tocsr() @ lexicon.vocabulary_directions
        for block in blocks(len(shares), BLOCK_ROWS):
            share = shares[block, None].astype(np.float32)
            directions[block] = share * unit_rows(directions[block]) + (1 - share) * lexicon.name_directions[block]
        return directions


class _SeenEdges:
    def __init__(self, links: Links, is_seen: Bools) -> None:
        self.links, self._is_seen = links, is_seen
        self.rows, self._columns = links.positions(links.word_ids), links.positions(links.concept_ids)

    def having(self, relations: Collection[str]) -> tuple[Ints, Ints, Floats]:
        """Starts, ends and shares."""
        edges = self.links.edges
        chosen = np.flatnonzero(self._is_seen & self.links.graph.has_relation(edges.relation, relations))
        return edges.start[chosen], edges.end[chosen], self.links.shares[chosen]

    def from_words(self, start: Ints, end: Ints, shares: Floats) -> Sparse:
        return indicator(self.rows[start], end, (len(self.links.word_ids), self.links.term_count), shares)

    def to_concepts(self, start: Ints, end: Ints, shares: Floats) -> Sparse:
        return indicator(start, self._columns[end], (self.links.term_count, len(self.links.concept_ids)), shares)


def _with_stated_forms(lexicon: Lexicon, seen: _SeenEdges) -> Ints:
    """The graph's own FormOf edges give the lemmas that spelling does not show, such as mouse for mice."""
    start, end, _ = seen.having({"FormOf"})
    forms, bases, found = seen.rows[start], seen.rows[end], lexicon.lemmas.copy()
    is_known = (forms >= 0) & (bases >= 0)
    found[lexicon.words.vocabulary[forms[is_known]]] = bases[is_known]
    return np.where(lexicon.lemmas >= 0, lexicon.lemmas, found)


def _inferred(seen: _SeenEdges) -> Sparse:
    """Credit that comes by way of one other term."""
    start, end, shares = seen.having(ALIKE)
    alike = seen.from_words(np.concatenate([start, end]), np.concatenate([end, start]), np.tile(shares, 2))
    linking = seen.to_concepts(*seen.having(seen.links.graph.telling))
    shared = sparse.diags_array(1 / np.maximum(alike.sum(axis=1), 1)) @ alike @ linking
    shared.data[shared.data < LEAST_SHARE] = 0
    start, end, shares = seen.having(INHERITED)
    is_specific = np.bincount(start)[start] <= MOST_PARENTS
    parents = seen.to_concepts(start[is_specific], end[is_specific], shares[is_specific])
    return shared + INHERITED_CREDIT * capped(seen.from_words(*seen.having(KINDS)) @ parents)
