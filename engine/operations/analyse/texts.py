"""The words or sentences that a user lists, as a run codes them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from engine.core.errors import NotFoundError
from engine.core.progress import Progress
from engine.core.text import counted, listed
from engine.evaluation.decomposition import Decomposed
from engine.evaluation.word_sets import read_word_set
from engine.files.cells import share
from engine.operations.explore.cached_run import CachedRun
from engine.vectors.text_tables import is_several_words


@dataclass(frozen=True)
class Listed:
    """The distinct entries of a list that the run has, as it spells them."""

    names: list[str]
    parts: Decomposed
    notes: list[str]
    noun: str = "word"


def look_up(run: CachedRun, flag: str, typed: Sequence[str], fewest: int, progress: Progress) -> Listed:
    """The list or file that was given for a setting."""
    entries, notes = read_word_set(typed, whole_lines=run.rows.lists_whole_lines)
    are_sentences = share(is_several_words, entries) > 0.5
    found = run.rows.look_up(entries, progress)
    if are_sentences and not run.rows.lists_whole_lines and share(bool, found.names) < 0.5:
        return _sentences(run, flag, entries, fewest, notes, progress)
    notes += found.notes
    distinct = {name: place for place, name in reversed(list(enumerate(filter(None, found.names))))}
    if unknown := found.missing(entries):
        notes.append(f"“{run.item.name}” has no vector for these of “{flag}”: {listed(unknown)}.")
    if len(distinct) < fewest:
        message = f"“{flag}” needs {counted(fewest, 'word')} of the run, and has {len(distinct)}."
        raise NotFoundError("Too few words", " ".join([message, *notes]))
    names = sorted(distinct, key=distinct.__getitem__)
    parts = run.parts(found.entries)[np.array([distinct[name] for name in names])]
    return Listed(names, parts, notes, "sentence" if are_sentences and run.rows.lists_whole_lines else "word")


def _sentences(
    run: CachedRun, flag: str, texts: list[str], fewest: int, notes: list[str], progress: Progress
) -> Listed:
    """Where a row is not a sentence."""
    parts = {}
    progress.stage("Reading the sentences", len(texts))
    for text in texts:
        with suppress(NotFoundError):
            parts[text] = of_text(run, text, Progress())[0]
        progress.advance()
    notes.append(f"A sentence is taken as the mean of its {run.rows.unit}s.")
    if unknown := [f"“{text[:40]}”" for text in texts if text not in parts]:
        notes.append(f"“{run.item.name}” has no vector for any word of these of “{flag}”: {listed(unknown, 3)}.")
    if len(parts) < fewest:
        message = f"“{flag}” needs {counted(fewest, 'sentence')} that the run can read, and has {len(parts)}."
        raise NotFoundError("Too few sentences", " ".join([message, *notes]))
    return Listed(list(parts), Decomposed.stacked(list(parts.values())), notes, "sentence")


def of_text(run: CachedRun, text: str, progress: Progress) -> tuple[Decomposed, list[str]]:
    """One word or sentence, and notes. What has no row of its own is the mean of the rows that `read` gives it."""
    if (whole := run.rows.look_up([text], progress)).names[0]:
        return run.parts(whole.entries), whole.notes
    context, found = run.rows.read(text, progress)
    # Without a model, “c++” must not pass for “c”.
    if not any(found.names) or (found.entries.stored and len(text.split()) < 2):
        raise run.unknown(text)
    unknown = found.missing(context.spellings)
    notes = [f"A text is taken as the mean of its {run.rows.unit}s' vectors."] if found.names[1:] else []
    notes += [f"Left out, as they have no vector: {listed(unknown)}."] if unknown else []
    return run.parts(found.entries).mean(), notes
