"""The words or sentences that a user lists, as a run codes them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from engine.core.arrays import Floats, Ints, Sparse
from engine.core.errors import NotFoundError
from engine.core.progress import Progress
from engine.core.text import counted, listed
from engine.core.threads import blocks
from engine.evaluation.decomposition import Decomposed
from engine.evaluation.word_sets import read_word_set
from engine.operations.explore.lookup import Lookup
from engine.operations.vectors.sentence_notes import length_notes
from engine.operations.vectors.source_model import source_model
from engine.store.items import VectorItem
from engine.store.run import Run
from engine.vectors.corpus import word_spans
from engine.vectors.passages import whole_words

if TYPE_CHECKING:
    from engine.models.model import Model


@dataclass(frozen=True)
class Listed:
    """The distinct entries of a list that the run has, as it spells them."""

    names: list[str]
    parts: Decomposed
    notes: list[str]


def look_up(run: Lookup, flag: str, typed: Sequence[str], fewest: int, progress: Progress) -> Listed:
    """The list or file that was given for a setting."""
    entries, notes = read_word_set(typed, whole_lines=run.item.facts.unit == "sentence")
    found, parts, caveats = code_entries(run, entries, progress)
    notes += caveats
    distinct = {name: place for place, name in reversed(list(enumerate(filter(None, found))))}
    if unknown := [entry for entry, name in zip(entries, found, strict=True) if not name]:
        notes.append(f"“{run.item.name}” has no vector for these of “{flag}”: {listed(unknown)}.")
    if len(distinct) < fewest:
        message = f"“{flag}” needs {counted(fewest, 'word')} of the run, and has {len(distinct)}."
        raise NotFoundError("Too few words", " ".join([message, *notes]))
    names = sorted(distinct, key=distinct.__getitem__)
    return Listed(names, parts[np.array([distinct[name] for name in names])], notes)


def code_entries(run: Lookup, entries: list[str], progress: Progress) -> tuple[list[str], Decomposed, list[str]]:
    """Each entry's spelling, or "" if the run cannot code it; the parts of those that it can; and notes."""
    if run.item.facts.unit == "sentence" and (model := _model_of(run, progress)):
        return entries, _of_new_rows(run, model.sentence_rows(entries)), length_notes(model, entries)
    if run.item.facts.unit == "sentence" and run.occurrences:
        stored = {run.occurrences[row].sentence: row for row in range(len(run.occurrences))}
        if any(entry in stored for entry in entries):
            rows = np.array([stored[entry] for entry in entries if entry in stored])
            return [entry if entry in stored else "" for entry in entries], of_rows(run, rows), []
    words = run.finder.rows(entries)
    return [run.words[row] if row >= 0 else "" for row in words], of_words(run, words[words >= 0]), []


def of_text(run: Lookup, text: str, progress: Progress) -> tuple[Decomposed, list[str]]:
    """One word or sentence, and notes. Where rows are words, a sentence is the mean of its words' rows."""
    (name,), parts, notes = code_entries(run, [text], progress)
    spans = word_spans(text)
    if name:
        return parts, notes
    if spans and (model := _model_of(run, progress)):
        if not (context := whole_words(text, model.splitter.special)).spans:
            raise run.unknown(text)
        return _of_new_rows(run, model.rows([context])).mean(), []
    words = [text[start:end] for start, end in spans]
    rows = run.finder.rows(words)
    if len(text.split()) < 2 or (rows < 0).all():
        raise run.unknown(text)
    unknown = [word for word, row in zip(words, rows, strict=True) if row < 0]
    notes = [f"Left out, as they have no vector: {listed(unknown)}."] if unknown else []
    return of_words(run, rows[rows >= 0]).mean(), ["A sentence is taken as the mean of its words' vectors.", *notes]


def _model_of(run: Run, progress: Progress) -> "Model | None":
    source = run.workspace.input_of(run.item, VectorItem)
    if source is None or source.facts.tap is None:
        return None
    progress.stage("Running the model")
    return source_model(source)


def of_words(run: Run, words: Ints) -> Decomposed:
    """On occurrences these are means over each word's rows, so a frequent word counts as much as a rare one."""
    if not run.occurrences:
        return of_rows(run, words)
    rows, bounds = run.occurrences.rows_of(words)
    shares = np.repeat(1 / np.diff(bounds).clip(min=1), np.diff(bounds))
    scales = [run.transform.scales(run.rows[rows[block]]) for block in blocks(len(rows), 4_096)] if run.vectors else []
    codes = run.row_codes[rows]

    def averaged(weights: Floats) -> Sparse:
        return sparse.csr_array((weights, np.arange(len(rows)), bounds), shape=(len(words), len(rows))) @ codes

    weights = averaged(shares * np.concatenate(scales) if scales else shares)
    return Decomposed(
        averaged(shares), weights, run.vectors.matrix[words] if run.vectors else np.empty((len(words), 0))
    )


def of_rows(run: Run, rows: Ints | slice) -> Decomposed:
    """Some of the rows that the run coded."""
    return _parts(run, run.row_codes[rows], run.rows[rows] if run.vectors else None)


def _of_new_rows(run: Run, rows: Floats) -> Decomposed:
    return _parts(run, run.coder.encode(rows), rows)


def _parts(run: Run, codes: Sparse, vectors: Floats | None) -> Decomposed:
    if vectors is None:
        return Decomposed(codes, codes, np.empty((codes.shape[0], 0)))
    return Decomposed(codes, sparse.diags_array(run.transform.scales(vectors)) @ codes, vectors.astype(np.float32))


def directions_of(run: Run, bases: Ints) -> Floats:
    """These bases' atoms in the vectors' own space."""
    assert run.dictionary is not None
    return run.transform.directions(run.dictionary[bases])
