"""Naming a base of whole texts by phrases that its own texts use."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from scipy import sparse

from engine.core.arrays import Bools, Floats, Ints, Sparse
from engine.labels.rules.matcher import Sites
from engine.labels.rules.meanings import Meanings
from engine.labels.rules.phrase_cutting import LONGEST_PHRASE, Phrase, PhraseCutter
from engine.labels.rules.phrases import SAID, phrase_strength
from engine.labels.rules.rule import TIERS, Clause, Item, Rule
from engine.labels.top_words import capped

# In characters. A name fits a list at 80 columns, unless it needs more to differ from another.
LONGEST_NAME, LONGEST_OF_TWINS = 60, 90
# Bounds on time. So many of the strongest texts show what is typical, and so many give phrases, of which so many are
# tried at each step. Correlations come from so many texts where the base fires, and so many where it is silent.
STRONGEST, SOURCES, SHORTLIST, MOST_FIRINGS, MOST_SILENT = 300, 60, 40, 1_000, 3_000
# So much of a base's texts must have each word of a phrase. So much must say a phrase of several words, and no less
# than this part of those that have its commonest word.
LEAST_WORD_SHARE, LEAST_PHRASE_SHARE, LEAST_PART = 0.03, 0.2, 0.3
# Shares are taken to this power, and words in under this share of all texts are equally rare. Else one word would be
# the whole name: “refund”, not “I don't see a refund in my account”.
SHARE_POWER, RARE = 0.7, 0.1
# The first phrase is chosen this much by correlation, and otherwise by being typical.
BY_CORRELATION = 0.3
# On the scale of those two. A further phrase must also add `LEAST_GAIN` of correlation.
FLAW_PRICE, CHARACTER_PRICE, LEAST_GAIN = 0.04, 0.001, 0.015

_TIERS = ("", "also")


class _Sample:
    """Texts × forms that stand for all the texts, and a base's activations in them."""

    def __init__(self, has: Sparse, rows: Ints, activations: Floats) -> None:
        total, fired = has.shape[0], rows[:MOST_FIRINGS]
        silent = np.setdiff1d(np.arange(min(total, MOST_SILENT + len(rows))), rows)[:MOST_SILENT]
        shares = len(rows) / total / len(fired), (1 - len(rows) / total) / max(1, len(silent))
        self.has, self._weights = (
            has[np.r_[fired, silent]],
            np.repeat(np.array(shares, np.float32), [len(fired), len(silent)]),
        )
        values = np.pad(activations[:MOST_FIRINGS], (0, len(silent)))
        values = values - self._weights @ values
        self._standard = values / max(1e-30, float(self._weights @ values**2) ** 0.5)

    def correlations(self, strengths: Floats) -> Floats:
        """For texts × candidates."""
        variances = self._weights @ np.square(strengths) - np.square(self._weights @ strengths)
        return np.asarray((self._weights * self._standard) @ strengths / np.sqrt(variances.clip(min=1e-6)))


class _Offer:
    """The phrases that a base could have. `wanted` says how much it wants each form that they have not said yet."""

    def __init__(self, phrases: list[Phrase], matrices: Sequence[Sparse], wanted: Floats, sample: _Sample) -> None:
        self._phrases, (self._forms, self._counted), self._wanted, self._sample = phrases, matrices, wanted, sample
        self._lengths = np.array([len(each.text) for each in phrases])
        self._prices = FLAW_PRICE * np.array([each.flaws for each in phrases]) + CHARACTER_PRICE * self._lengths

    def rule(self, is_twin: bool) -> Rule:
        """A typical phrase, and then whichever others predict enough more."""
        best, cosines, strengths = self._shortlist(self._lengths > 0)
        merits = (1 - BY_CORRELATION) * cosines + BY_CORRELATION * self._sample.correlations(strengths)
        at = np.argmax(merits - self._prices[best])
        chosen, said = [("", self._phrases[best[at]])], strengths[:, at]
        longest, is_open = LONGEST_OF_TWINS if is_twin else LONGEST_NAME, np.array([p.is_bare for p in self._phrases])
        # In a list, a single word is torn from nothing.
        self._prices = np.where(np.diff(self._counted.indptr) > 1, self._prices, CHARACTER_PRICE * self._lengths)
        while True:
            used = self._counted[[best[at]]].toarray()[0]
            is_open &= self._counted @ used == 0
            self._wanted *= 1 - used
            best, _, strengths = self._shortlist(is_open)
            gains = np.array([self._sample.correlations(said[:, None] + TIERS[tier] * strengths) for tier in _TIERS])
            gains -= self._sample.correlations(said[:, None]) + LEAST_GAIN + self._prices[best]
            least = -np.inf if is_twin and len(chosen) == 1 else 0
            for tier, at in zip(*np.unravel_index(np.argsort(-gains, None, "stable"), gains.shape), strict=True):
                longer = [*chosen, (_TIERS[tier], self._phrases[best[at]])]
                if gains[tier, at] > least and len(str(_rule(longer))) <= longest:
                    chosen, said = longer, said + TIERS[_TIERS[tier]] * strengths[:, at]
                    break
            else:
                return _rule(chosen)

    def _shortlist(self, is_open: Bools) -> tuple[Ints, Floats, Floats]:
        """The most typical phrases, their cosines with what is wanted, and texts × their strengths."""
        sizes = self._forms.power(2).sum(axis=1) * (self._wanted @ self._wanted)
        cosines = self._forms @ self._wanted / np.sqrt(sizes).clip(min=1e-9)
        best = np.flatnonzero(is_open)[np.argsort((self._prices - cosines)[is_open], kind="stable")[:SHORTLIST]]
        return best, cosines[best], _strengths(self._sample.has, self._counted[best]).toarray()


class Phraser:
    """For the rows of `sites`, which must be in a random order. `text_of` gives a place's text."""

    def __init__(self, sites: Sites, meanings: Meanings, text_of: Callable[[int], str]) -> None:
        self._places, self._text_of, self._form_of = sites.rows, text_of, meanings.lemma
        spellings = [piece.text for piece in sites.places.pieces]
        self._cutter, forms = PhraseCutter(set(spellings), meanings.is_english), list(map(meanings.lemma, spellings))
        self._forms = list(dict.fromkeys(forms))
        self._columns = {form: column for column, form in enumerate(self._forms)}
        self._pieces = self._matrix([form] for form in forms).T.tocsr()
        # Texts × forms.
        self._has = capped(sites[""] @ self._pieces.T)
        shares = self._has.sum(axis=0) / (len(sites.rows) + 1)
        self._weights = np.sqrt(-np.log(shares.clip(min=RARE))) * [any(map(str.isalnum, each)) for each in self._forms]
        # The “how do I” of a short text is part of what it says. A long one has such words whatever it is about.
        length = np.median([len(text_of(place)) for place in sites.rows[:STRONGEST].tolist()] or 1)
        self._background = shares * max(0, 1 - LONGEST_PHRASE / length)

    def rule(self, rows: Ints, activations: Floats, is_twin: bool = False) -> Rule:
        """From where a base fires. A twin had another base's name, so it says more, however little that adds."""
        order = np.argsort(-activations, kind="stable")[:STRONGEST]
        weights = np.square(activations[order] / activations[order[0]])
        strongest, weights = self._has[rows[order]], weights / weights.sum()
        shares = _shares(strongest, weights)
        if not (phrases := self._shared_phrases(rows[order[:SOURCES]], strongest, weights, shares)):
            return Rule(())
        forms = self._matrix(each.forms for each in phrases) @ sparse.diags_array(self._weights)
        wanted = (shares - self._background).clip(min=0) ** SHARE_POWER * self._weights
        matrices = forms, self._matrix(each.counted for each in phrases)
        return _Offer(phrases, matrices, wanted, _Sample(self._has, rows, activations)).rule(is_twin)

    def look_up(self, word: Item) -> tuple[Ints, Floats]:
        """The pieces that a word of a phrase stands for."""
        column = self._columns[self._form_of(word.text)]
        entries = slice(*self._pieces.indptr[column : column + 2])
        return self._pieces.indices[entries], self._pieces.data[entries]

    def _shared_phrases(self, sources: Ints, strongest: Sparse, weights: Floats, shares: Floats) -> list[Phrase]:
        """Those that are true of many of the base's texts. If these share no word, those of the strongest must do."""
        texts = list(map(self._text_of, self._places[sources].tolist()))
        typical = {self._forms[at]: shares[at] for at in np.flatnonzero(shares >= LEAST_WORD_SHARE).tolist()}
        phrases = self._cutter.phrases(texts, typical)
        says = _strengths(strongest, self._matrix(each.counted for each in phrases)) >= SAID
        shared = [
            each
            for each, share in zip(phrases, _shares(says, weights).tolist(), strict=True)
            if len(each.counted) == 1
            or share >= max(LEAST_PHRASE_SHARE, *(LEAST_PART * typical[f] for f in each.counted))
        ]
        return shared or self._cutter.phrases(texts[:1], self._columns)

    def _matrix(self, forms: Iterable[Iterable[str]]) -> Sparse:
        """Phrases × forms."""
        rows = [sorted(self._columns[form] for form in each if form in self._columns) for each in forms]
        columns, bounds = np.array([each for row in rows for each in row], np.int32), np.cumsum([0, *map(len, rows)])
        return sparse.csr_array((np.ones(len(columns), np.float32), columns, bounds), (len(rows), len(self._forms)))


def _strengths(has: Sparse, counted: Sparse) -> Sparse:
    """Texts × phrases, as the matcher gives them."""
    found = sparse.csr_array(has @ counted.T)
    found.data = phrase_strength(found.data / np.diff(counted.indptr).astype(np.float32)[found.indices])
    return found


def _shares(has: Sparse, weights: Floats) -> Floats:
    """For each column, the weight of the texts that have it. The heaviest is left out, since one text shows nothing."""
    weighted = sparse.csr_array(sparse.diags_array(weights) @ has)
    heaviest = np.zeros(has.shape[1], weighted.dtype)
    np.maximum.at(heaviest, weighted.indices, weighted.data)
    return np.asarray(weighted.sum(axis=0) - heaviest)


def _rule(chosen: Sequence[tuple[str, Phrase]]) -> Rule:
    """From phrases and their tiers. Single words come last in a clause, where they share their quotes."""
    lists = {tier: [Item("word", phrase.text) for own, phrase in chosen if own == tier] for tier in _TIERS}
    ordered = ((tier, sorted(items, key=lambda item: item.shares_quotes)) for tier, items in lists.items())
    return Rule(tuple(Clause(tier, tuple(items)) for tier, items in ordered if items))
