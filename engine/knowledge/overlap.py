"""Whether enough of the words meet the graph for anything to be learned from it."""

from collections.abc import Sequence

import numpy as np

from engine.core.arrays import Ints
from engine.core.errors import InputError
from engine.knowledge.base import KnowledgeBase
from engine.knowledge.terms import language_prefix, split_uri

# Shares of the words or of the terms, whichever are fewer, since a small graph may rightly meet a large vocabulary.
_TOO_FEW, _FEW = 0.05, 0.25
_PLENTY = 10_000
_SPELLINGS = 5


def check_overlap(
    words: Sequence[str], knowledge: KnowledgeBase, language: str, reach: Sequence[str], wanted: int | None = None
) -> list[str]:
    """Refuse if hardly any words have an edge into the languages `reach`, and give a note if few do.

    `wanted` is the size of the vocabulary, where the user can set one.
    """
    own, ids = knowledge.terms_in(language), knowledge.find_words(words[:_PLENTY], language)
    languages = [knowledge.terms_in(each) for each in reach]
    # Most vocabularies prove themselves within their first words.
    if _count_linked(knowledge, np.unique(ids[(ids >= own.start) & (ids < own.stop)]), languages) >= _FEW * _PLENTY:
        return []
    ids = np.concatenate([ids, knowledge.find_words(words[_PLENTY:], language)])
    is_met = (ids >= own.start) & (ids < own.stop)
    met = np.unique(ids[is_met])
    linked = _count_linked(knowledge, met, languages)
    share = linked / max(1, min(len(words), len(own), wanted or _PLENTY, _PLENTY))
    if share >= _FEW and linked >= _TOO_FEW * min(len(words), wanted or _PLENTY, _PLENTY):
        return []
    if not own:
        raise InputError("No words shared with the knowledge base", _no_language(words, knowledge, language))
    if 2 * linked < len(met):
        count = f"{len(met):,} words are terms in “{language}”, but only {linked:,} have an edge to a term in"
        found = f"{count} “{'” or “'.join(reach)}”."
        advice = "Use a graph with such edges, or label in a language that its edges lead to."
    else:
        count = f"Only {linked:,}" if linked else "None"
        found = f"{count} of the {len(words):,} words meet a term of the knowledge base in “{language}”."
        advice = "Spell both sides alike, or set “language” to that of the words."
    unmet = np.flatnonzero(~is_met) if not is_met.all() else np.arange(len(words))
    # The most frequent words are often punctuation, which would show nothing.
    examples = [words[row] for row in unmet[:: max(1, min(len(unmet) // _SPELLINGS, 100))][:_SPELLINGS]]
    prefix = language_prefix(language)
    terms = [split_uri(uri)[1] for uri in knowledge.uris(knowledge.best_connected(prefix, _SPELLINGS))]
    found += f" The words look like {', '.join(examples)}; the terms look like {', '.join(terms)}."
    if share >= _TOO_FEW:
        return [found]
    advice += f" To go on with just these, set “vocabulary” to {linked}." if linked and wanted else ""
    raise InputError(f"{'Few' if linked else 'No'} words shared with the knowledge base", f"{found} {advice}")


def _count_linked(knowledge: KnowledgeBase, terms: Ints, reach: Sequence[range]) -> int:
    """Stops counting once there are plenty."""
    adjacency, count = knowledge.adjacency, 0
    for term in terms.tolist():
        neighbours = adjacency.neighbours[adjacency.span(term)]
        count += any(len(set(neighbours.searchsorted((ids.start, ids.stop)))) > 1 for ids in reach)
        if count >= _FEW * _PLENTY:
            break
    return count


def _no_language(words: Sequence[str], knowledge: KnowledgeBase, language: str) -> str:
    examples = knowledge.uris(np.unique(np.linspace(0, knowledge.term_count - 1, _SPELLINGS).astype(int)))
    return (
        f"The knowledge base has no terms in the language “{language}”. "
        f"The words look like {', '.join(words[:_SPELLINGS])}; the terms look like {', '.join(examples)}. "
        "Set “language” to one of its codes, or import the graph with that “language”."
    )
