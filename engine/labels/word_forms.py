"""Which words are inflected forms of others, learned from the vocabulary itself and so for any language.

These lemmas buy 0.006 of held-out MAP.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from engine.core.arrays import Floats, Ints
from engine.core.threads import blocks
from engine.labels.top_words import BLOCK_ROWS

# Else “as” and “an” would be forms of “a”.
SHORTEST_STEM = 3
# A bound on the search, with room for the “ning” of running.
LONGEST_ENDING = 4
# Two spellings are forms of one word only if their vectors agree, as lion and lions do, and treat and treaty do not.
LEAST_COSINE = 0.4
# A change of ending is one of the language's if this share of the words shows it, and half of its pairs agree. That
# keeps out derived words, such as botanist for botany. The count does the same for a vocabulary under 1,500.
LEAST_SHARE, LEAST_PAIRS = 0.002, 3


def lemmas(spellings: Sequence[str], degrees: Ints, directions: Floats) -> Ints:
    """For each word, the place of the word that it is a form of, or -1. A lemma has more edges than its forms."""
    forms, bases, changes = _candidates([each.casefold() for each in spellings], degrees.tolist())
    cosines = np.zeros(len(forms), np.float32)
    for block in blocks(len(forms), BLOCK_ROWS):
        cosines[block] = np.einsum("ij,ij->i", directions[forms[block]], directions[bases[block]])
    agrees = cosines >= LEAST_COSINE
    tried, agreed = Counter(changes), Counter(change for change, is_so in zip(changes, agrees, strict=True) if is_so)
    least = max(LEAST_PAIRS, LEAST_SHARE * len(spellings))
    regular = {change for change, count in agreed.items() if count >= max(least, tried[change] / 2)} | {("", "")}
    kept = np.flatnonzero(agrees & np.array([change in regular for change in changes], bool))
    # Written in rising order, so that the nearest lemma stays.
    kept = kept[np.argsort(cosines[kept], kind="stable")]
    found = np.full(len(spellings), -1, np.int32)
    found[forms[kept]] = bases[kept]
    return found


def _candidates(words: list[str], degrees: list[int]) -> tuple[Ints, Ints, list[tuple[str, str]]]:
    """Pairs that differ only in their endings, with those endings. The lemma's has one letter at most."""
    by_stem: dict[str, list[int]] = {}
    for place, word in enumerate(words):
        if degrees[place]:
            for stem in (word, word[:-1]):
                by_stem.setdefault(stem, []).append(place)
    forms, bases, changes = [], [], []
    for place, (word, degree) in enumerate(zip(words, degrees, strict=True)):
        for cut in range(max(SHORTEST_STEM, len(word) - LONGEST_ENDING), len(word) + 1):
            for other in by_stem.get(word[:cut], ()):
                if degrees[other] > degree and (not (dropped := words[other][cut:]) or dropped != word[cut : cut + 1]):
                    forms.append(place)
                    bases.append(other)
                    changes.append((dropped, word[cut:]))
    return np.array(forms, np.int32), np.array(bases, np.int32), changes
