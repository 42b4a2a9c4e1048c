"""Making a run: codes from a dictionary or from a file, then labels."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from engine.coding.settings import MIN_WORDS_PER_BASE
from engine.core.arrays import Ints, Sparse
from engine.core.progress import Progress
from engine.core.tables import Table
from engine.files.source import file_sha256
from engine.knowledge.base import KnowledgeBase
from engine.knowledge.vocabulary import choose_vocabulary
from engine.labels.settings import LabelSettings
from engine.operations.labels.labelling import label_run
from engine.operations.runs.listing import runs_table
from engine.operations.runs.settings import BuildSettings, CodesImportSettings, RelabelSettings
from engine.store.items import KnowledgeItem, RunItem, VectorItem
from engine.store.labels import StoredLabels
from engine.store.run import DICTIONARY_FILE, SHOWN_ROWS_FILE, Run, save_codes
from engine.store.workspace import Workspace
from engine.vectors.vector_set import VectorSet, save_words

# A small graph knows too few words to learn a dictionary from, or to show what a base holds.
MIN_SHOWN_WORDS = 10_000


def build(workspace: Workspace, settings: BuildSettings, progress: Progress) -> list[Table]:
    from engine.coding.fitting import code_vectors  # Loads numba, which relabelling does without.

    source, knowledge = workspace.item(VectorItem, settings.vectors), workspace.item(KnowledgeItem, settings.kb)
    vectors = VectorSet(source.folder)
    with workspace.create(RunItem, settings.name, "build", settings, {"vectors": source, "kb": knowledge}) as draft:
        shown = _choose_words(draft, vectors.words, knowledge, settings, settings.bases or 0, progress)
        training = np.arange(len(vectors.words)) if settings.learn_on == "all" else shown
        centre = source.facts.token_table if settings.centre is None else settings.centre
        coding = code_vectors(vectors.matrix, training, replace(settings, centre=centre), progress)

        np.save(draft.folder / DICTIONARY_FILE, coding.dictionary)
        coding.transform.save(draft.folder)
        _save_codes(draft, coding.codes, has_dictionary=True)
        method = "file" if settings.dictionary else settings.method
        draft.facts.method = method
        draft.facts.penalty = coding.penalty
        draft.facts.centred = centre or settings.whiten
        draft.facts.notes = coding.notes
        if settings.dictionary:
            _record_source(draft, settings.dictionary)
        if coding.atom_rows is not None:
            workspace.save_results(draft, {"atom_words": [vectors.words[row] for row in coding.atom_rows]}, version=1)
        del coding, vectors  # Labelling maps what it needs from the files.
        StoredLabels(workspace, draft).replace(label_run(Run(workspace, draft), settings, progress))
    return [runs_table(workspace, [draft])]


def import_codes(workspace: Workspace, settings: CodesImportSettings, progress: Progress) -> list[Table]:
    from engine.coding.codes_file import read_codes

    knowledge = workspace.item(KnowledgeItem, settings.kb)
    with workspace.create(RunItem, settings.name, "codes import", settings, {"kb": knowledge}) as draft:
        words, codes, notes = read_codes(settings.source, settings.words, progress)
        save_words(draft.folder, words)
        _save_codes(draft, codes, has_dictionary=False)
        draft.facts.method = "codes"
        draft.facts.notes = notes
        _record_source(draft, settings.source)
        if settings.words:
            draft.facts.words_sha256 = file_sha256(Path(settings.words))
        _choose_words(draft, words, knowledge, settings, codes.shape[1], progress)
        StoredLabels(workspace, draft).replace(label_run(Run(workspace, draft), settings, progress))
    return [runs_table(workspace, [draft])]


def relabel(workspace: Workspace, settings: RelabelSettings, progress: Progress) -> list[Table]:
    workspace.require_writable()
    item = workspace.item(RunItem, settings.run)
    if settings.automatic:
        item.settings.update(concept_size=None, support=None)
    given = {name: getattr(settings, name) for name in ("labeller", "concept_size", "support")}
    item.settings.update({name: value for name, value in given.items() if value is not None})
    labelling = label_run(Run(workspace, item), LabelSettings.from_values(item.settings), progress)
    item.facts.relabelled = True
    with workspace.transaction():
        workspace.update(item)
        StoredLabels(workspace, item).replace(labelling)
    return [runs_table(workspace, [item])]


def _choose_words(
    draft: RunItem, words: list[str], knowledge: KnowledgeItem, settings: LabelSettings, bases: int, progress: Progress
) -> Ints:
    """Save the vocabulary, and save and return the rows that top words come from."""
    progress.stage("Choosing the vocabulary")
    vocabulary = choose_vocabulary(words, KnowledgeBase(knowledge.folder), settings.language, settings.vocabulary)
    vocabulary.save(draft.folder)
    missing = max(0, max(MIN_SHOWN_WORDS, MIN_WORDS_PER_BASE * bases) - len(vocabulary.rows))
    others = np.setdiff1d(np.arange(min(len(words), missing + len(vocabulary.rows))), vocabulary.rows)
    shown: Ints = np.union1d(vocabulary.rows, others[:missing])
    np.save(draft.folder / SHOWN_ROWS_FILE, shown)
    return shown


def _save_codes(draft: RunItem, codes: Sparse, has_dictionary: bool) -> None:
    save_codes(draft.folder, codes)
    words, bases = map(int, codes.shape)
    draft.facts.words = words
    draft.facts.bases = bases
    draft.facts.nonzeros = codes.nnz / words
    draft.facts.has_dictionary = has_dictionary


def _record_source(draft: RunItem, path: str) -> None:
    draft.facts.source, draft.facts.sha256 = Path(path).name, file_sha256(Path(path))
