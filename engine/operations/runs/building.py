"""Making a run: codes from a dictionary or from a file, then labels."""

from copy import deepcopy
from dataclasses import astuple, replace
from pathlib import Path

from engine.coding.autoencoders.checkpoint import load_checkpoint
from engine.coding.coder import Fitted
from engine.core.arrays import Sparse
from engine.core.progress import Progress
from engine.core.tables import Table
from engine.evaluation.dictionary_fit import usage
from engine.files.source import file_sha256
from engine.operations.labels.labelling import label_run
from engine.operations.labels.shown_words import choose_words
from engine.operations.runs.autoencoder_rows import extract_for, fit_autoencoder
from engine.operations.runs.held_out import has_rows_to_spare
from engine.operations.runs.learning import fit_coder
from engine.operations.runs.listing import runs_table
from engine.operations.runs.loss_recovered import measure_loss
from engine.operations.runs.settings import BuildSettings, CodesImportSettings
from engine.operations.runs.unseen import Unseen
from engine.operations.vectors.contexts import import_contexts
from engine.store.items import KnowledgeItem, RunItem, VectorItem
from engine.store.labels import StoredLabels
from engine.store.occurrence_codes import save_occurrence_codes
from engine.store.run import Run, save_coder, save_codes
from engine.store.workspace import Workspace
from engine.vectors.vector_set import save_words


def build(workspace: Workspace, settings: BuildSettings, progress: Progress) -> list[Table]:
    knowledge = workspace.item(KnowledgeItem, settings.kb)
    workspace.check_name_is_free(RunItem, settings.name)
    checkpoint = load_checkpoint(settings.autoencoder, progress) if settings.autoencoder else None
    notes = []
    if checkpoint and settings.text:
        extract_for(workspace, checkpoint.description, settings, progress)
        notes = workspace.item(VectorItem, settings.name).facts.notes
        settings = replace(settings, vectors=settings.name, text=None, model=None)
    source = workspace.item(VectorItem, settings.vectors or "")
    with workspace.create(RunItem, settings.name, "build", settings, {"vectors": source, "kb": knowledge}) as draft:
        draft.facts.rows, draft.facts.unit, draft.facts.notes = source.facts.rows, source.facts.unit, notes
        run = Run(workspace, draft)
        choose_words(run, knowledge, settings, settings.bases or 0, progress)
        fitted = (
            fit_autoencoder(run, source, checkpoint, settings) if checkpoint else fit_coder(run, settings, progress)
        )
        if checkpoint or settings.dictionary:
            _record_source(draft, str(checkpoint.weights_file if checkpoint else settings.dictionary))
        _make_codes(run, fitted, progress)
        # Each later step opens the run afresh, so that what the one before held is freed.
        unseen = Unseen(Run(workspace, draft), progress, fitted.learned_rows)
        del checkpoint, run, fitted
        # A second dictionary is soon learned on few rows. On many, that waits until the fit is asked for.
        if not (unseen.needs_learning and has_rows_to_spare(unseen.run)):
            draft.facts.explained_variance = unseen.explained_variance()
        StoredLabels(workspace, draft).replace(label_run(Run(workspace, draft), settings, progress))
    # The run is saved by now, since loading a whole model may get the process killed.
    saved = deepcopy(draft)
    measure_loss(unseen, source, progress)
    with workspace.transaction():
        if not workspace.has_changed(saved):
            workspace.update(draft)
    return [runs_table(workspace, [draft])]


def _make_codes(run: Run, fitted: Fitted, progress: Progress) -> None:
    draft, occurrences = run.item, run.occurrences
    save_coder(draft, fitted.coder)
    if occurrences:
        save_occurrence_codes(run, fitted.coder.encode_blocks(run.rows), progress)
    else:
        progress.stage("Encoding words", len(run.rows))
        _save_codes(draft, fitted.coder.encode(run.rows, progress))
    draft.facts.method = fitted.method
    draft.facts.centred = fitted.coder.transform.mean is not None
    draft.facts.notes += fitted.notes
    _count_usage(run)
    if fitted.method == "autoencoder":
        draft.facts.notes.append(
            f"Of {draft.facts.bases:,} features, {draft.facts.dead:,} are dead (active in none of these "
            f"{len(run.usable_rows):,} rows) and {draft.facts.dense:,} are dense (active in over a tenth of them)."
        )
    if fitted.atom_rows is not None:
        words = [occurrences[row].spelling if occurrences else run.words[row] for row in fitted.atom_rows]
        run.workspace.save_results(draft, {"atom_words": words}, version=1)


def import_codes(workspace: Workspace, settings: CodesImportSettings, progress: Progress) -> list[Table]:
    knowledge = workspace.item(KnowledgeItem, settings.kb)
    with workspace.create(RunItem, settings.name, "codes import", settings, {"kb": knowledge}) as draft:
        words = _read_codes(Run(workspace, draft), settings, progress)
        save_words(draft.folder, words)
        _count_usage(Run(workspace, draft))
        draft.facts.method = "codes"
        _record_source(draft, settings.source)
        if names := settings.words or settings.contexts:
            draft.facts.words_sha256 = file_sha256(Path(names))
        choose_words(Run(workspace, draft), knowledge, settings, draft.facts.bases, progress)
        StoredLabels(workspace, draft).replace(label_run(Run(workspace, draft), settings, progress))
    return [runs_table(workspace, [draft])]


def _read_codes(run: Run, settings: CodesImportSettings, progress: Progress) -> list[str]:
    """Store the file's codes, and return their distinct words."""
    from engine.coding.codes_file import read_codes, read_occurrence_codes

    draft = run.item
    if not settings.contexts:
        words, codes, notes = read_codes(settings.source, settings.words, progress)
        _save_codes(draft, codes)
    else:
        codes, notes = read_occurrence_codes(Path(settings.source), progress)
        index = import_contexts(draft.folder, settings.contexts, codes.shape[0], progress)
        words, draft.facts.rows, draft.facts.unit = index.save(draft.folder), index.row_count, index.unit
        save_occurrence_codes(run, [codes], progress)
    draft.facts.notes += notes
    return words


def _save_codes(draft: RunItem, codes: Sparse) -> None:
    save_codes(draft.folder, codes)
    draft.facts.words, draft.facts.bases = map(int, codes.shape)


def _count_usage(run: Run) -> None:
    facts = run.item.facts
    facts.nonzeros, facts.dead, facts.dense = astuple(usage(run.row_codes, run.usable_rows))


def _record_source(draft: RunItem, path: str) -> None:
    draft.facts.source, draft.facts.sha256 = Path(path).name, file_sha256(Path(path))
