"""The bases that are active in some example sentences, or on their marked words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from engine.core.arrays import Floats, Sparse, drawn
from engine.core.errors import NotFoundError, SettingError
from engine.core.progress import Progress
from engine.core.text import listed
from engine.labels.search.shared_activity import surprises
from engine.operations.explore.cached_run import CachedRun
from engine.store.data_warnings import example_caveats
from engine.vectors.passages import MAX_PASSAGE

# So many rows stand for a run's usual activity.
USUAL_ROWS = 20_000
NAMED_PLACES = 3

# As in Markdown, so the stars of “2 * 3 * 4” mark nothing.
_MARKED = re.compile(r"\*(\S(?:.*?\S)??)\*")


@dataclass(frozen=True)
class Likeness:
    scores: Floats
    # For each example: what stands in its marked places, or else in all, and those places × bases.
    examples: list[tuple[list[str], Sparse]]
    notes: list[str]

    def reasons(self, bases: Sequence[int]) -> list[str]:
        return list(map(self._reason, bases))

    def _reason(self, base: int) -> str:
        columns = ((names, codes[:, [base]].toarray()[:, 0]) for names, codes in self.examples)
        peaks = [names[column.argmax()] for names, column in columns if column.any()]
        words = listed([f"“{word}”" for word in dict.fromkeys(peaks) if word], NAMED_PLACES)
        strength = self.examples[0][1][:, [base]].max()
        how = f"active in {len(peaks)} of {len(self.examples)}" if self.examples[1:] else f"active at {strength:.2f}"
        return "" if not peaks else f"{how}: {words}" if words else how


def unmarked(example: str) -> tuple[str, list[tuple[int, int]]]:
    """The text without its stars, and the spans in it that they marked."""
    marks = list(_MARKED.finditer(example))
    spans = [(each.start() - 2 * number, each.end() - 2 * number - 2) for number, each in enumerate(marks)]
    return _MARKED.sub(r"\1", example), spans


def like_examples(run: CachedRun, examples: Sequence[str], progress: Progress) -> Likeness:
    if max(map(len, examples)) > MAX_PASSAGE:
        raise SettingError.about("like", f"takes up to {MAX_PASSAGE:,} characters in each example.")
    notes = example_caveats(run.item)
    read = [_read(run, example, notes, progress) for example in examples]
    highest = sparse.csr_array(np.vstack([codes.max(axis=0).toarray() for _, codes in read]))
    sizes, has_marks = np.array([len(names) for names, _ in read]), any(map(_MARKED.search, examples))
    scores = surprises(highest, sizes, _usual_codes(run, 0 if has_marks else int(sizes.mean())))
    return Likeness(scores, read, list(dict.fromkeys(notes)))


def _usual_codes(run: CachedRun, opening: int) -> Sparse:
    """Random rows, and so many that open texts. Every example opens a text, which is nothing that they share."""
    if run.item.facts.own_examples_only:
        return run.codes[drawn(run.rows.usable_words, USUAL_ROWS, 0)]
    rows = drawn(run.rows.usable, USUAL_ROWS, 0)
    if opening and (contexts := run.rows.contexts):
        texts_of = contexts.places[0]
        starts = texts_of.searchsorted(drawn(np.unique(texts_of[rows]), USUAL_ROWS // opening, 0))
        rows = np.r_[rows, (starts[:, None] + np.arange(opening)).clip(max=len(contexts) - 1).ravel()]
    return run.row_codes[np.sort(rows)]


def _read(run: CachedRun, example: str, notes: list[str], progress: Progress) -> tuple[list[str], Sparse]:
    text, marks = unmarked(example)
    context, found = run.rows.read(text, progress)
    notes += found.notes
    known = [span for span, name in zip(context.spans, found.names, strict=True) if name]
    chosen = [
        place
        for place, (start, end) in enumerate(known)
        if not marks or any(start < last and first < end for first, last in marks)
    ]
    if not chosen:
        which = "the marked words of" if marks else "any word of"
        raise NotFoundError("No such word", f"“{run.item.name}” has no vector for {which} “{example}”.")
    if unknown := found.missing(context.spellings):
        notes.append(f"No vector for: {listed(list(dict.fromkeys(unknown)))}.")
    if is_whole := known == [(0, len(text))] and " " in text:
        notes += ["A row of this run is a whole sentence, so marks change nothing."] * bool(marks)
    names = ["" if is_whole else text[slice(*known[place])] for place in chosen]
    if run.item.facts.own_examples_only:  # A mean would count the unknown as 0, so a word has its highest activations.
        return names, run.codes[run.rows.finder.rows(filter(None, found.names))][chosen]
    return names, run.parts(found.entries).codes[chosen]
