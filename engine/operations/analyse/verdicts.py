"""Whether one run's model can express each base of another run, worked out once and kept."""

from typing import TypedDict

import numpy as np

from engine.core.arrays import Floats, Ints
from engine.core.errors import InputError
from engine.core.progress import Progress
from engine.core.tables import Row
from engine.core.text import counted
from engine.evaluation.other_model import Expression, Space, express, sketch
from engine.evaluation.shared_words import same_occurrences
from engine.rows.occurrences import OccurrenceRows
from engine.store.items import RunItem
from engine.store.run import Run
from engine.store.workspace import Workspace

VERDICTS = ("only", "unclear", "shared")
FEWEST_SHARED_WORDS = 20
# Occurrences are compared one by one where the other run has at least this share of them.
SAME_TEXT_SHARE = 0.5
MAX_OCCURRENCES = 200_000


class Verdicts(TypedDict):
    bases: list[Row]
    usual: float | None
    notes: list[str]


def stored_verdicts(workspace: Workspace, ours: RunItem, theirs: RunItem, progress: Progress) -> Verdicts:
    def judge() -> Verdicts:
        progress.stage(f"Seeking the bases of {ours.name} in {theirs.name}")
        return _judge(Run(workspace, ours), Run(workspace, theirs))

    return workspace.cached(ours, f"verdicts/{theirs.words_id}", 2, judge)


def _judge(ours: Run, theirs: Run) -> Verdicts:
    from engine.evaluation.matching import Profiles, best_matches  # Loads numba, which stored verdicts do without.

    words = np.asarray(ours.shown_rows)
    their_words = theirs.rows.finder.rows(ours.words[row] for row in words)
    their_words[~np.isin(their_words, theirs.rows.usable_words)] = -1
    if (shared := int((their_words >= 0).sum())) < FEWEST_SHARED_WORDS:
        message = f"“{ours.item.name}” and “{theirs.item.name}” have {counted(shared, 'word')} in common."
        raise InputError("Too few words shared", f"{message} Check that they are in one language.")
    matches = best_matches(Profiles(ours.codes[words].T.tocsr(), theirs.codes, their_words))
    found, notes = _express(ours, theirs, words, their_words)
    verdicts = np.select([found.only, found.shared], ["only", "shared"], "unclear")
    columns = {
        "verdict": verdicts.tolist(),
        "kept": _numbers(found.other / found.own),
        "p": _numbers(found.p),
        "lacks_words": found.lacks_words.tolist(),
        "match": [int(base) if cosine else None for base, cosine in zip(matches.theirs, matches.cosines, strict=True)],
        "cosine": _numbers(matches.cosines),
    }
    if found.lacks_words.any():
        notes.append("Where Kept is empty, the other run lacks the base's top words, or it has too few to test.")
    bases = [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]
    return Verdicts(bases=bases, usual=_numbers(np.array([found.usual]))[0], notes=notes)


def _express(ours: Run, theirs: Run, words: Ints, their_words: Ints) -> tuple[Expression, list[str]]:
    """On the finest rows that both runs have: the same occurrences, words' vectors, or else words' codes."""
    in_context = [each.rows for each in (ours, theirs) if isinstance(each.rows, OccurrenceRows)]
    # A word that one text lacks is no lack of the model that read it.
    lacking_counts = theirs.rows not in in_context
    if not (ours.item.has_vectors and theirs.item.has_vectors):
        own = Space(sketch(ours.codes[words]), np.arange(len(words)))
        other = Space(sketch(theirs.codes[their_words]), np.where(their_words >= 0, own.rows, -1))
        note = "Imported codes have no dense vectors, so the codes stand in for the models. That test is weaker."
        return express(ours.codes[words], words, own, other, lacking_counts), [note]
    if in_context[1:] and (paired := _same_rows(in_context[0], in_context[1], words)):
        sources, own, other = paired
        return express(ours.row_codes[own.rows], sources, own, other, lacking_counts), []
    own, other = Space(ours.rows.word_vectors, words), Space(theirs.rows.word_vectors, their_words)
    note = "The runs do not hold the same occurrences, so each word is compared by its mean vector."
    return express(ours.codes[words], words, own, other, lacking_counts), [note] if in_context else []


def _same_rows(ours: OccurrenceRows, theirs: OccurrenceRows, words: Ints) -> tuple[Ints, Space, Space] | None:
    """A sample of these words' rows in both, after the numbers that tell repeats. None if the texts differ."""
    rows, sources = ours.evidence(words)
    chosen = np.sort(np.random.default_rng(0).permutation(len(rows))[:MAX_OCCURRENCES])
    their_rows = same_occurrences(ours.contexts, rows[chosen], theirs.contexts)
    their_rows = np.where(np.isin(their_rows, theirs.of_words(theirs.usable_words)[0]), their_rows, -1)
    if (their_rows >= 0).mean() < SAME_TEXT_SHARE:
        return None
    return sources[chosen], Space(ours.matrix, rows[chosen]), Space(theirs.matrix, their_rows)


def _numbers(values: Floats) -> list[float | None]:
    return [value if np.isfinite(value) else None for value in values.tolist()]
