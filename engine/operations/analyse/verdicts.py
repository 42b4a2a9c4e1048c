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
from engine.knowledge.word_finder import WordFinder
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
    their_words = WordFinder(theirs.words, theirs.item.settings["language"]).rows(ours.words[row] for row in words)
    if theirs.vectors:
        their_words[theirs.vectors.norms[their_words] == 0] = -1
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
    # A word that one text lacks is no lack of the model that read it.
    lacking_counts = not theirs.occurrences
    if not (ours.vectors and theirs.vectors):
        own = Space(sketch(ours.codes[words]), np.arange(len(words)))
        other = Space(sketch(theirs.codes[their_words]), np.where(their_words >= 0, own.rows, -1))
        note = "Imported codes have no dense vectors, so the codes stand in for the models. That test is weaker."
        return express(ours.codes[words], words, own, other, lacking_counts), [note]
    if ours.occurrences and theirs.occurrences:
        rows, sources = _some_occurrences(ours, words)
        their_rows = same_occurrences(ours.occurrences, rows, theirs.occurrences)
        their_rows = np.where(np.isin(their_rows, theirs.usable_rows), their_rows, -1)
        if (their_rows >= 0).mean() >= SAME_TEXT_SHARE:
            own, other = Space(ours.rows, rows), Space(theirs.rows, their_rows)
            return express(ours.row_codes[rows], sources, own, other, lacking_counts), []
    own, other = Space(ours.vectors.matrix, words), Space(theirs.vectors.matrix, their_words)
    note = "The runs do not hold the same occurrences, so each word is compared by its mean vector."
    notes = [note] if ours.occurrences or theirs.occurrences else []
    return express(ours.codes[words], words, own, other, lacking_counts), notes


def _some_occurrences(run: Run, words: Ints) -> tuple[Ints, Ints]:
    """A sample of these words' rows, and for each a number that it shares with the rows that merely repeat it."""
    assert run.occurrences is not None
    rows, bounds = run.occurrences.rows_of(words, run.item.facts.per_word)
    rows, firsts = np.unique(rows, return_index=True)
    sources = rows if run.item.facts.unit == "sentence" else bounds.searchsorted(firsts, "right")
    chosen = np.sort(np.random.default_rng(0).permutation(len(rows))[:MAX_OCCURRENCES])
    return rows[chosen], sources[chosen]


def _numbers(values: Floats) -> list[float | None]:
    return [value if np.isfinite(value) else None for value in values.tolist()]
