"""A run's texts as `contrast` compares them: one code, one dense row and one value for each."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import sparse

from engine.core.arrays import Bools, Floats, Ints, Sparse
from engine.core.blockwise import stack
from engine.core.tables import Row
from engine.core.text import counted
from engine.core.threads import blocks
from engine.evaluation.column_bases import PARTS, text_keys
from engine.operations.explore.cached_run import CachedRun
from engine.operations.explore.sentences import excerpt
from engine.rows.pooling import highest_between
from engine.store.items import VectorItem
from engine.vectors.corpus import words_in
from engine.vectors.occurrences import Occurrences

# The dense rows of the texts are held in memory, so of more texts than fit, some are drawn at random.
MAX_TEXTS, MAX_DENSE_CELLS = 200_000, 200_000_000
# Words are counted in so many characters, of which each text has an equal share.
_READ_CHARACTERS = 100_000_000
_BLOCK_ROWS = 8_192


@dataclass(frozen=True, eq=False)
class ColumnTexts:
    """The texts to choose on, and then those to report on."""

    run: CachedRun
    # Places among the texts of `run.columns`.
    numbers: Ints
    # The start and end of each text's share of the usable rows.
    spans: Ints
    strings: list[str]
    # The choosing texts and the reported ones, as places in these.
    parts: tuple[slice, slice]
    notes: list[str]

    @classmethod
    def of(cls, run: CachedRun, values: Floats, seed: int) -> "ColumnTexts":
        """Those with a usable row and a value that is not NaN. Copies with the same value count once."""
        contexts, bounds = Occurrences(run.rows.folder), run.columns.bounds
        sentences = contexts.places[0][bounds[:-1]]
        # Imported contexts may give each word a row of the table. Neighbours with one sentence and value are one text.
        numbers = np.flatnonzero(np.r_[True, (np.diff(sentences) != 0) | (np.diff(values) != 0)])
        spans = run.rows.usable.searchsorted(bounds[[numbers, np.r_[numbers[1:], len(values)]]])
        is_blank = np.isnan(values[numbers])
        is_kept = (spans[0] < spans[1]) & ~is_blank
        numbers, spans, sentences = numbers[is_kept], spans[:, is_kept], sentences[numbers[is_kept]]
        keys = text_keys(map(contexts.sentence, sentences.tolist()), seed)
        order = np.lexsort((values[numbers], keys))
        is_new = np.ones(len(order), bool)
        is_new[1:] = (np.diff(keys[order]) != 0) | (np.diff(values[numbers[order]]) != 0)
        kept = order[is_new][: (most := min(MAX_TEXTS, MAX_DENSE_CELLS // max(run.rows.dimensions, 1)))]
        is_reported = keys[kept] % PARTS == 0
        kept, split = np.r_[np.sort(kept[~is_reported]), np.sort(kept[is_reported])], int((~is_reported).sum())
        left_out = {
            "with no value": int(is_blank.sum()),
            "that repeated another": int((~is_new).sum()),
            f"at random, as {most:,} are enough": int(is_new.sum()) - len(kept),
        }
        notes = [f"Left out {counted(count, 'text')} {why}." for why, count in left_out.items() if count]
        strings = [contexts.sentence(sentence) for sentence in sentences[kept].tolist()]
        return cls(run, numbers[kept], spans[:, kept], strings, (slice(split), slice(split, None)), notes)

    @cached_property
    def _rows(self) -> tuple[Ints, Ints]:
        """The usable rows of one text after another, and the bounds between texts."""
        usable, (starts, ends) = self.run.rows.usable, self.spans
        between = np.r_[0, np.cumsum(ends - starts)]
        return usable[np.arange(between[-1]) + np.repeat(starts - between[:-1], ends - starts)], between

    @property
    def is_pooled(self) -> bool:
        return len(self._rows[0]) > len(self.numbers)

    @property
    def thinning(self) -> list[str]:
        """The note of an extraction that kept only some rows of frequent words."""
        vectors = self.run.workspace.input_of(self.run.item, VectorItem)
        return [note for note in vectors.facts.notes if "“per-word”" in note] if vectors else []

    def codes(self) -> Sparse:
        """Texts × bases: each base's highest activation in the text."""
        (rows, bounds), codes = self._rows, self.run.row_codes
        parts = (bounds[block.start : block.stop + 1] for block in blocks(len(self.numbers), 1_024))
        return stack(
            (highest_between(codes[rows[each[0] : each[-1]]], each - each[0]) for each in parts), codes.shape[1]
        )

    def dense(self) -> Floats:
        """The mean of each text's rows, as the coder sees them."""
        (rows, bounds), run = self._rows, self.run
        sums = np.zeros((len(self.numbers), run.rows.dimensions), np.float32)
        owners = np.repeat(np.arange(len(sums)), np.diff(bounds))
        for block in blocks(len(rows), _BLOCK_ROWS):
            texts, firsts = np.unique(owners[block], return_index=True)
            adding = sparse.csr_array(
                (np.ones(count := len(owners[block]), np.float32), np.arange(count), [*firsts, count])
            )
            sums[texts] += adding @ run.transform.apply(run.rows.matrix[rows[block]])
        sums /= np.diff(bounds)[:, None]
        return sums

    def words(self) -> tuple[Sparse, list[str]]:
        """Texts × words and pairs of words, and those words. Each text's row has length 1, which predicts best."""
        places, found, bounds = dict[str, int](), list[int](), [0]
        for text in self.strings:
            words = words_in(text[: _READ_CHARACTERS // len(self.strings)].casefold())
            terms = dict.fromkeys([*words, *map(" ".join, pairwise(words))])
            found += [places.setdefault(term, len(places)) for term in terms]
            bounds.append(len(found))
        weights = np.repeat(np.diff(bounds).clip(min=1) ** -0.5, np.diff(bounds))
        has = sparse.csr_array((weights, found, bounds), (len(self.strings), len(places)))
        # A word of one text can mark out nothing.
        shared, names = np.flatnonzero(np.bincount(has.indices) > 1), list(places)
        return has[:, shared], [names[place] for place in shared]

    def example(self, base: int, strengths: Floats, among: Bools) -> Row:
        """The text of these in which the base is strongest, marked where it is."""
        (rows, bounds), text = self._rows, int(np.where(among, strengths, -1).argmax())
        own = rows[bounds[text] : bounds[text + 1]]
        row = int(own[self.run.row_codes[own][:, [base]].toarray().argmax()])
        shown = excerpt(Occurrences(self.run.rows.folder), row, {row: 1})
        return {"example": shown["sentence"], "marks": shown["marks"]}
