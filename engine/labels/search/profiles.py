"""What each base is known by: the words of its label, and what stands in and round its strongest places."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

import numpy as np
from scipy import sparse

from engine.core.arrays import Sparse
from engine.core.errors import InputError
from engine.labels.records import BaseRecord
from engine.labels.rules.classes import classes_of_piece
from engine.labels.rules.matcher import Sites
from engine.labels.rules.parsing import parse_rule
from engine.labels.rules.places import POSITIONS, Piece
from engine.labels.rules.rule import EMPHASES, TIERS, Slot
from engine.labels.search.index import Entry, Index, Part, text_entries
from engine.labels.search.terms import CLOSING_QUOTE, OPENING_QUOTE, SIDES, Side, class_term, is_class, tokens
from engine.labels.top_words import capped
from engine.labels.wording import FOR_EXAMPLE

# What a label's terms weigh, where 1 is that of a term which stands in all of a base's strongest places.
RULE, TOP_WORD, CONCEPT, WORDING, GUESS, PATTERN = 0.5, 0.5, 0.25, 0.3, 0.1, 0.1
# A smaller share of those places is left out. For the words near them that bounds the index's size.
LEAST_SHARE, LEAST_NEAR_SHARE = 0.03, 0.09

_SIDES: dict[Slot, Side] = {
    "": "on",
    "position": "on",
    "after": "after",
    "soon after": "after",
    "before": "before",
    "near": "near",
}


def listed_entries(base: int, side: Side, texts: Iterable[str], weight: float, is_english: bool) -> Iterator[Entry]:
    """The parts of a compound share its weight, since “no-hitter” is little about “no”."""
    for rank, text in enumerate(texts):
        yield from text_entries(base, side, text, weight * _by_rank(rank) / (1 + text.count("-", 1)), is_english)


def class_entries(base: int, side: Side, words: Sequence[str], weight: float, is_english: bool) -> Iterator[Entry]:
    """Each class weighs the share of the words that have it."""
    classes = Counter(name for word in words if word for name in classes_of_piece(Piece(word), is_english))
    return ((base, (side, class_term(name)), weight * count / len(words)) for name, count in classes.items())


def _by_rank(rank: int) -> float:
    return 1 / (1 + rank / 2)


def label_parts(records: Sequence[BaseRecord], bases: int, word_trust: float, is_english: bool) -> Iterator[Part]:
    """A term counts once in each of these, so one that rule, top words and concepts agree on counts most."""
    for source, trust in ((_rule_entries, 1), (_word_entries, word_trust), (_concept_entries, 1)):
        index = Index.of((entry for record in records for entry in source(record, is_english)), bases)
        yield index.terms, SIDES, trust * index.matrix


def _rule_entries(record: BaseRecord, is_english: bool) -> Iterator[Entry]:
    base = record["base"]
    with suppress(InputError):  # It has no rule.
        for clause in parse_rule(record["rule"]).clauses:
            tier = TIERS.get(clause.opening) or 1 / (1 + 2 * EMPHASES[clause.opening])
            for slot, items in clause.lists:
                for rank, item in enumerate(items):
                    side, weight = _SIDES[slot], RULE * tier * _by_rank(rank)
                    if item.kind in ("class", "position"):
                        yield base, (side, class_term(item.text)), weight
                    else:
                        yield from text_entries(base, side, item.text, weight, is_english)


def _word_entries(record: BaseRecord, is_english: bool) -> Iterator[Entry]:
    base, words = record["base"], record["words"]
    yield from listed_entries(base, "on", words, TOP_WORD, is_english)
    if not record["rule"]:  # Otherwise its places give its classes.
        yield from class_entries(base, "on", words, TOP_WORD, is_english)


def _concept_entries(record: BaseRecord, is_english: bool) -> Iterator[Entry]:
    base, concepts = record["base"], record["concepts"]
    yield from listed_entries(base, "on", concepts or [record["guess"]], CONCEPT if concepts else GUESS, is_english)
    if record["words"]:
        wording = record["label"].replace(record["rule"], "").replace(record["pattern"], "").replace(FOR_EXAMPLE, "")
        yield from text_entries(base, "on", wording, WORDING, is_english)
        yield from text_entries(base, "on", record["pattern"], PATTERN, is_english)


def place_parts(sites: Sites, shares: Sparse, is_english: bool) -> Iterator[Part]:
    """`shares` is bases × the sites' places, and each base's add up to 1. A term weighs the share that has it."""
    places = sites.places
    pieces = Index.of(_piece_entries(places.pieces, is_english), len(places.pieces))
    terms = pieces[[("on", term) for term in pieces.terms]].T.tocsr()
    # A stretch of text has most classes somewhere.
    words = terms @ sparse.diags_array(np.array([not is_class(term) for term in pieces.terms], np.float32))
    slots: dict[Slot, Sparse] = (
        {"": words} if places.are_texts else {"": terms, "after": terms, "before": terms, "near": words}
    )
    for slot, meant in slots.items():
        least = LEAST_NEAR_SHARE if slot == "near" else LEAST_SHARE
        yield pieces.terms, [_SIDES[slot]], _at_least(shares @ capped(sites[slot] @ meant), least).T
    if not places.are_texts:
        is_quote = np.array(['"' in tokens(piece.text) for piece in places.pieces])[places.own[sites.rows]]
        is_attached = sites["position"][:, [POSITIONS.index("with no space before")]].toarray()[:, 0] > 0
        quotes = sparse.csr_array(np.c_[is_quote & ~is_attached, is_quote & is_attached])
        facts = sparse.hstack([sites["position"], quotes], "csr")
        yield [*POSITIONS, OPENING_QUOTE, CLOSING_QUOTE], ["on"], _at_least(shares @ facts, LEAST_SHARE).T


def _at_least(matrix: Sparse, least: float) -> Sparse:
    matrix.data[matrix.data < least] = 0
    matrix.eliminate_zeros()
    return matrix


def _piece_entries(pieces: Sequence[Piece], is_english: bool) -> Iterator[Entry]:
    """Pieces stand in for bases."""
    for number, piece in enumerate(pieces):
        for text in (piece.text, *[piece.word] * bool(piece.stem and piece.ends_word)):
            yield from text_entries(number, "on", text, 1, is_english)
        yield from ((number, ("on", class_term(name)), 1) for name in classes_of_piece(piece, is_english))
