"""New labels for a run's codes, from the same graph or another, in the same language or another."""

from dataclasses import replace

from db import catalogue
from engine.core.errors import ConflictError, InputError
from engine.core.progress import Progress
from engine.core.tables import Table
from engine.labels.settings import LabelSettings
from engine.operations.effects.leads import add_leads
from engine.operations.labels.labelling import label_run
from engine.operations.labels.settings import RelabelSettings
from engine.operations.labels.shown_words import choose_words
from engine.operations.runs.listing import runs_table
from engine.operations.search.indexing import add_index
from engine.store.items import BUILT_WITH, KnowledgeItem, RunItem
from engine.store.labels import StoredLabels
from engine.store.run import Run
from engine.store.workspace import Workspace

# These choose the words, which a dictionary is learned on too.
WORD_SETTINGS = ("language", "languages", "label_language", "vocabulary")


def relabel(workspace: Workspace, settings: RelabelSettings, progress: Progress) -> list[Table]:
    workspace.require_writable()
    old = workspace.item(RunItem, settings.run)
    knowledge = workspace.item(KnowledgeItem, settings.kb) if settings.kb else workspace.input_of(old, KnowledgeItem)
    assert knowledge is not None
    before, after = LabelSettings.from_values(old.settings).record(), _changed(old, settings)
    item = replace(old, settings=old.settings | after.record(), facts=replace(old.facts, relabelled=True))
    item.settings.update({} if settings.promotes is None else {"promotes": settings.promotes})
    if knowledge.id != old.inputs["kb"]:
        item = replace(item, inputs={BUILT_WITH: old.inputs["kb"], **old.inputs, "kb": knowledge.id})
        item.settings["kb"] = knowledge.name
    has_new_words = item.inputs != old.inputs or any(before[name] != item.settings[name] for name in WORD_SETTINGS)
    has_new_words = has_new_words or _has_lost_words(Run(workspace, old))
    run = Run(workspace, item)
    # In a folder of their own, so that the run changes in one step.
    with workspace.folder_for_words(item) as folder:
        if has_new_words:
            item.facts.words_folder = folder
            item.facts.built_settings = old.facts.built_settings or {name: before[name] for name in WORD_SETTINGS}
            choose_words(item, run.rows, knowledge, after, 0, progress)
        labelling = label_run(run, after, progress)
        with workspace.transaction():
            if workspace.has_changed(old):
                raise ConflictError("Run changed", f"“{old.name}” was changed while it was being relabelled.")
            workspace.update(item)
            catalogue.replace_inputs(workspace.connection, item.id, item.inputs)
            StoredLabels(workspace, item).replace(labelling, has_new_words)
    notes = add_leads(run, progress)
    add_index(run, progress)
    return [runs_table(workspace, [item], notes)]


def _has_lost_words(run: Run) -> bool:
    try:
        _ = run.vocabulary, run.shown_rows
    except InputError:
        return True
    return False


def _changed(item: RunItem, settings: RelabelSettings) -> LabelSettings:
    given = {name: value for name, value in settings.record().items() if value not in (None, [])}
    automatic = {"concept_size": None, "support": None} if settings.automatic else {}
    # One language takes the place of several.
    return LabelSettings.from_values(
        item.settings | automatic | ({"languages": []} if settings.language else {}) | given
    )
