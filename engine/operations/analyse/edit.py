"""The `edit` operation: vectors with some bases removed or scaled, and what that did."""

import shutil
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from engine.core.arrays import Floats, Ints
from engine.core.errors import InputError
from engine.core.progress import Progress
from engine.core.tables import Column, Table
from engine.core.threads import blocks
from engine.files.array_files import check_room, growing_array
from engine.operations.analyse.edit_effects import effects_table, measures_for
from engine.operations.analyse.settings import EditSettings
from engine.operations.explore.cached_run import CachedRun, base_columns, open_run
from engine.operations.vectors.saving import save_batches
from engine.store.items import RunItem, VectorFacts, VectorItem
from engine.store.workspace import Workspace
from engine.vectors.batches import Batch, rows_per_batch
from engine.vectors.kept_rows import not_kept
from engine.vectors.occurrences import CONTEXT_FILES, ROWS_FILE
from engine.vectors.text_columns import COLUMN_FILES


def edit(workspace: Workspace, settings: EditSettings, progress: Progress) -> list[Table]:
    run = open_run(workspace, workspace.item(RunItem, settings.run))
    source = workspace.input_of(run.item, VectorItem)
    if source is None:
        raise InputError("No vectors to edit", f"“{run.item.name}” was imported as finished codes.")
    if not run.rows.is_whole:
        raise not_kept()
    labelled, wanted = run.bases(), settings.factors()
    edited = [{**labelled[base], "factor": factor} for base, factor in wanted.items()]
    bases, factors = np.array(list(wanted)), np.array(list(wanted.values()))
    run.directions(bases)  # Refuses a transcoder before any work.

    with workspace.create(VectorItem, settings.name, "edit", settings, {"vectors": source, "run": run.item}) as draft:
        measures, notes = measures_for(run, settings, progress)
        _inherit(draft.facts, source.facts)
        draft.facts.source, draft.facts.format = f"{source.name} edited through {run.item.name}", "edited"
        if run.rows.contexts:
            _save_occurrences(draft, run, bases, factors, progress)
        progress.stage("Editing the words", len(run.words))
        save_batches(draft, _edited_words(run, bases, factors, progress))
        effects = effects_table(run, measures, bases, factors, settings, progress)
    changed = len(np.unique(run.codes[:, bases[factors != 1]].nonzero()[0]))
    saved = f"Saved the vectors “{settings.name}”. {changed:,} of {len(run.words):,} words use the edited bases."
    factor = Column("factor", "Factor", "float", "What its coefficients were multiplied by.", "g")
    return [
        replace(effects, notes=[saved, *effects.notes, *notes]),
        Table("edited", "Edited bases", base_columns(factor), edited),
    ]


def _inherit(facts: VectorFacts, source: VectorFacts) -> None:
    """The model is not among these, since it would give rows that are not edited."""
    for name in ("token_table", "from_conceptnet", "rows", "sentences", "unit", "columns"):
        setattr(facts, name, getattr(source, name))
    facts.notes += source.notes


def _edited_words(run: CachedRun, bases: Ints, factors: Floats, progress: Progress) -> Iterator[Batch]:
    directions = run.directions(bases)
    for block in blocks(len(run.words), rows_per_batch(directions.shape[1])):
        parts = run.parts(run.rows.word_entries(np.r_[block]))
        yield Batch(run.words[block], parts.edited(bases, factors, directions))
        progress.advance(block.stop - block.start)


def _save_occurrences(draft: VectorItem, run: CachedRun, bases: Ints, factors: Floats, progress: Progress) -> None:
    check_room(draft.folder, 4 * run.rows.matrix.size, "Free some.")
    for name in (*CONTEXT_FILES, *COLUMN_FILES * bool(run.columns.all)):
        shutil.copyfile(run.rows.folder / name, draft.folder / name)
    (count, dimensions), directions = run.rows.matrix.shape, run.directions(bases)
    progress.stage("Editing the occurrences", count)
    with growing_array(draft.folder / ROWS_FILE, np.float32, dimensions) as append:
        for block in blocks(count, rows_per_batch(dimensions)):
            append(run.parts(run.rows.row_entries(np.r_[block])).edited(bases, factors, directions))
            progress.advance(block.stop - block.start)
