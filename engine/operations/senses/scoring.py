"""The `senses` operation."""

import hashlib
import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from engine.core.arrays import Floats, Ints, map_array
from engine.core.errors import InputError
from engine.core.progress import Progress
from engine.core.tables import Chart, Column, Table
from engine.core.text import counted
from engine.core.threads import blocks
from engine.evaluation.sense_evidence import default_scores
from engine.evaluation.senses import Candidates, Tagged, dense_scores, f1, score_methods, sparse_scores
from engine.files.output import check_free, new_file
from engine.knowledge.sense_corpus import PARTS_OF_SPEECH, SenseCorpus, read_corpus
from engine.knowledge.wordnet import WordNet
from engine.labels.random_bases import COVARIANCE, random_atoms
from engine.operations.senses.settings import SensesSettings
from engine.rows.base import Rows
from engine.rows.source_model import source_model
from engine.store.data_warnings import require_all_activations
from engine.store.items import RunItem
from engine.store.run import Run
from engine.store.workspace import Workspace

# Of the way that kept rows were made.
ROWS_VERSION = 2
# The model's rows are kept for so many sentences at a time, so that a job that is stopped loses little.
KEPT_SENTENCES = 4_096
SAMPLE_ROWS = 2_000

_COLUMNS = [
    Column("method", "Method"),
    Column(
        "f1", "F1", "float", "The percentage of words given a right sense, if all have an answer.", ".1f", is_score=True
    ),
    Column("low", "From", "float", "The 95% interval, from resampling the test sentences.", ".1f"),
    Column("high", "To", "float", "The 95% interval, from resampling the test sentences.", ".1f"),
    Column("gain", "Gain", "float", "F1 less that of the published method.", "+.1f"),
    Column("gain_low", "From", "float", "The gain's 95% interval. If it holds 0, the two may be level.", "+.1f"),
    Column("gain_high", "To", "float", "The gain's 95% interval. If it holds 0, the two may be level.", "+.1f"),
    *(
        Column(name.lower(), name.capitalize(), "float", "F1 on this part of speech.", ".1f")
        for name in PARTS_OF_SPEECH
    ),
]
_METHODS = (
    "“published” is Berend's (2020) method on the run's codes, and “random directions” the same on a random "
    "dictionary. “default” also uses the dense rows, sense frequencies, and WordNet's graph, glosses and order of "
    "senses. That order was made from SemCor, so on SemCor quote “default without order”."
)


def senses(workspace: Workspace, settings: SensesSettings, progress: Progress) -> list[Table]:
    run = Run(workspace, workspace.item(RunItem, settings.run))
    require_all_activations(run.item)
    if not run.rows.word_model:
        message = f"“{run.item.name}” must be built on words in context from a known model, as “vectors extract” makes."
        raise InputError("No model to read with", message)
    if settings.predictions:
        check_free(Path(settings.predictions), settings.overwrite)
    progress.stage("Reading WordNet")
    wordnet = WordNet(Path(settings.wordnet))
    corpora = [read_corpus(Path(path), wordnet, progress) for path in (settings.train, settings.test)]
    rows = [_rows(run.rows, corpus, progress) for corpus in corpora]
    progress.stage("Encoding the tagged words", sum(map(len, rows)))
    train, test = (
        Tagged(wordnet, corpus.instances, part, run.coder.encode(part, progress))
        for corpus, part in zip(corpora, rows, strict=True)
    )
    candidates = Candidates(test)
    answers = _answers(run, train, candidates, settings.seed, progress)
    if settings.predictions:
        ids = (test.instances[place].id for place in candidates.instances[answers["default"]])
        lines = (f"{name} {candidates.keys[pair]}\n" for name, pair in zip(ids, answers["default"], strict=True))
        with new_file(settings.predictions, settings.overwrite) as path:
            path.write_text("".join(lines), encoding="utf-8", newline="")
    return [_table(settings, corpora, candidates, answers)]


def _rows(like: Rows, corpus: SenseCorpus, progress: Progress) -> Floats:
    """A row for each instance. They take far longer than the rest, so they are kept beside the vectors."""
    progress.stage("Reading the tagged text with the model", len(corpus.instances))
    parts = []
    for block in blocks(len(corpus.contexts), KEPT_SENTENCES):
        contexts = corpus.contexts[block]
        content = json.dumps([ROWS_VERSION, *((each.sentence, each.spans) for each in contexts)])
        path = like.folder / "tagged-rows" / f"{hashlib.sha256(content.encode()).hexdigest()[:24]}.npy"
        if path.exists():
            parts.append(map_array(path))
            progress.advance(len(parts[-1]))
            continue
        parts.append(source_model(like, Progress()).rows(contexts, progress))
        with suppress(OSError), new_file(path, overwrite=True) as unfinished:
            np.save(unfinished, parts[-1])
    return np.concatenate(parts)


def _answers(run: Run, train: Tagged, candidates: Candidates, seed: int, progress: Progress) -> dict[str, Ints]:
    progress.stage("Choosing senses")
    default, unordered = default_scores(train, candidates)
    scores: dict[str, Floats] = {
        "first sense": np.zeros(len(candidates.keys)),
        "dense": dense_scores(train, candidates),
        "published": sparse_scores(train, candidates),
        "default": default,
        "default without order": unordered,
    }
    progress.stage("Encoding with random directions", len(train.rows) + len(candidates.tagged.rows))
    sample = train.rows[:: len(train.rows) // SAMPLE_ROWS + 1]
    atoms = random_atoms(COVARIANCE, run.coder.bases, run.transform.apply(sample), np.random.default_rng(seed))
    control = run.coder.with_atoms(atoms, sample, train.codes.nnz / len(train.rows))
    train, test = (replace(each, codes=control.encode(each.rows, progress)) for each in (train, candidates.tagged))
    scores["random directions"] = sparse_scores(train, Candidates(test))
    return {method: candidates.best(each) for method, each in scores.items()}


def _table(
    settings: SensesSettings, corpora: list[SenseCorpus], candidates: Candidates, answers: dict[str, Ints]
) -> Table:
    train, test = corpora
    parts = np.array([each.part_of_speech for each in test.instances])
    rows = [
        {
            "method": method,
            **score._asdict(),
            **{name.lower(): f1(candidates, answers[method], parts == part) for name, part in PARTS_OF_SPEECH.items()},
        }
        for method, score in score_methods(candidates, answers, "published", settings.seed).items()
    ]
    notes = [f"Trained on {counted(len(train.instances), 'tagged word')}, and tested on {len(parts):,}.", _METHODS]
    if unanswered := len(parts) - len(answers["default"]):
        notes.append(f"WordNet lacks the lemma of {counted(unanswered, 'test word')}, so no method answers there.")
    trained = {context.sentence for context in train.contexts}
    if shared := sum(context.sentence in trained for context in test.contexts):
        notes.append(f"The training text has {counted(shared, 'test sentence')} too, which flatters the scores.")
    title = f"Senses of {Path(settings.test).name}, by {settings.run}"
    return Table("senses", title, _COLUMNS, rows, notes, Chart("bars", "method", ["f1"], low="low", high="high"))
