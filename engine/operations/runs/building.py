"""Making a run: rows, a coder, codes, and then labels."""

from contextlib import ExitStack
from dataclasses import astuple, replace
from pathlib import Path

from engine.coding.coder import Fitted
from engine.core.arrays import Sparse
from engine.core.progress import Progress
from engine.core.tables import Table
from engine.evaluation.dictionary_fit import usage
from engine.files.source import file_sha256
from engine.operations.effects.leads import add_leads
from engine.operations.labels.labelling import label_run
from engine.operations.labels.shown_words import choose_words
from engine.operations.runs.autoencoder_loading import load_autoencoder
from engine.operations.runs.autoencoder_rows import fit_autoencoder, usage_note
from engine.operations.runs.learning import fit_coder
from engine.operations.runs.listing import runs_table
from engine.operations.runs.loss_recovered import add_loss
from engine.operations.runs.row_source import row_source
from engine.operations.runs.settings import BuildSettings, CodesImportSettings
from engine.operations.runs.unseen import Unseen
from engine.operations.search.indexing import add_index
from engine.operations.vectors.contexts import import_contexts
from engine.rows.base import Rows
from engine.store.items import KnowledgeItem, RunItem
from engine.store.labels import StoredLabels
from engine.store.run import OCCURRENCE_CODES, WORD_CODES, Run, map_codes, rows_of, rows_of_codes
from engine.store.run_writing import save_coder, save_codes
from engine.store.workspace import Workspace
from engine.vectors.vector_set import save_words


def build(workspace: Workspace, settings: BuildSettings, progress: Progress) -> list[Table]:
    knowledge = workspace.item(KnowledgeItem, settings.kb)
    workspace.clear_leftovers()  # A try that was killed still holds the name.
    workspace.check_name_is_free(RunItem, settings.name)
    checkpoint = load_autoencoder(workspace, settings, progress) if settings.autoencoder else None
    description = checkpoint.description if checkpoint else None
    with ExitStack() as sourcing:
        vectors, encode = sourcing.enter_context(row_source(workspace, settings, description, progress))
        inputs = {"vectors": vectors, "kb": knowledge}
        with workspace.create(RunItem, settings.name, "build", settings, inputs) as draft:
            rows = rows_of(vectors, settings.language)
            shown = choose_words(draft, rows, knowledge, settings, settings.bases or 0, progress)
            if checkpoint:
                fitted = fit_autoencoder(rows, checkpoint, settings)
            else:
                fitted = fit_coder(draft, rows, shown, settings, progress)
            _record_source(draft, checkpoint.weights_file if checkpoint else settings.dictionary)
            _store_coder(workspace, draft, rows, fitted)
            encode(fitted.coder, draft.folder)
            if not rows.is_whole:  # Most of a long text's words have come only now.
                rows = rows_of(vectors, settings.language)
                choose_words(draft, rows, knowledge, settings, settings.bases or 0, progress)
            draft.facts.rows, draft.facts.unit = vectors.facts.rows, vectors.facts.unit
            draft.facts.notes[:0] = vectors.facts.notes if settings.text or not rows.is_whole else []
            _sum_up_codes(draft, rows, fitted.coder.bases, progress)
            draft.facts.notes += [usage_note(draft.facts, rows)] if checkpoint else []

            unseen = Unseen(run := Run(workspace, draft, rows), progress, fitted.learned_rows)
            del checkpoint, fitted  # The run maps their arrays from its own files, which takes no memory.
            draft.facts.explained_variance = unseen.explained_variance() if unseen.is_soon_measured else None
            StoredLabels(workspace, draft).replace(label_run(run, settings, progress))
            sourcing.close()  # The vectors must appear before the run does.
    add_loss(unseen, progress)
    table = runs_table(workspace, [draft], add_leads(run, progress))
    add_index(run, progress)
    return [replace(table, notes=[*filter(None, [draft.facts.choices]), *table.notes])]


def import_codes(workspace: Workspace, settings: CodesImportSettings, progress: Progress) -> list[Table]:
    knowledge = workspace.item(KnowledgeItem, settings.kb)
    with workspace.create(RunItem, settings.name, "codes import", settings, {"kb": knowledge}) as draft:
        codes = _read_codes(draft, settings, progress)
        rows = rows_of_codes(draft)
        store_codes(draft, rows, codes, progress)
        del codes
        choose_words(draft, rows, knowledge, settings, draft.facts.bases, progress)
        StoredLabels(workspace, draft).replace(label_run(run := Run(workspace, draft, rows), settings, progress))
    add_index(run, progress)
    return [runs_table(workspace, [draft])]


def _read_codes(draft: RunItem, settings: CodesImportSettings, progress: Progress) -> Sparse:
    """The file's codes. Their words, and any sentences, are stored."""
    from engine.coding.codes_file import read_codes, read_occurrence_codes

    layout = settings.columns, settings.header
    if not settings.contexts:
        words, codes, notes = read_codes(settings.source, settings.words, progress, *layout)
    else:
        codes, notes = read_occurrence_codes(Path(settings.source), progress)
        index = import_contexts(draft.folder, settings.contexts, codes.shape[0], progress, *layout)
        words, draft.facts.rows, draft.facts.unit = index.save(draft.folder), index.row_count, index.unit
    save_words(draft.folder, words)
    draft.facts.method, draft.facts.notes = "codes", notes
    _record_source(draft, settings.source)
    if names := settings.words or settings.contexts:
        draft.facts.words_sha256 = file_sha256(Path(names))
    return codes


def _store_coder(workspace: Workspace, draft: RunItem, rows: Rows, fitted: Fitted) -> None:
    save_coder(draft, fitted.coder)
    draft.facts.method, draft.facts.choices = fitted.method, fitted.choices
    draft.facts.notes += fitted.notes
    if fitted.atom_rows is not None:
        workspace.save_results(draft, {"atom_words": list(map(rows.spelling, fitted.atom_rows.tolist()))}, version=1)


def store_codes(draft: RunItem, rows: Rows, codes: Sparse, progress: Progress) -> None:
    save_codes(draft.folder, [codes], OCCURRENCE_CODES if rows.contexts else WORD_CODES)
    _sum_up_codes(draft, rows, int(codes.shape[1]), progress)


def _sum_up_codes(draft: RunItem, rows: Rows, bases: int, progress: Progress) -> None:
    """Store what follows from every row's code: each word's code, each base's examples and the counts."""
    codes = map_codes(draft.folder, OCCURRENCE_CODES if rows.contexts else WORD_CODES, bases)
    if rows.contexts:
        from engine.coding.example_choice import choose_examples  # Loads numba, which word codes do without.

        progress.stage("Choosing examples")
        choose_examples(codes, rows.contexts.belongs_to_a_word()).save(draft.folder)
        progress.stage("Pooling each word's codes")
        save_codes(draft.folder, [rows.pool(rows.usable_words, codes.__getitem__)])
    facts = draft.facts
    facts.words, facts.bases = len(rows.words), bases
    if not facts.own_examples_only:
        facts.nonzeros, facts.dead, facts.dense = astuple(usage(codes, rows.usable, facts.features))


def _record_source(draft: RunItem, path: Path | str | None) -> None:
    if path:
        draft.facts.source, draft.facts.sha256 = Path(path).name, file_sha256(Path(path))
