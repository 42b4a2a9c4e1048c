"""A run's search index, which is made with its labels and kept beside its codes."""

from contextlib import suppress

from db.connection import DatabaseError
from engine.core.errors import UserError
from engine.core.progress import Progress
from engine.labels.search.index import Index
from engine.store.items import RunItem
from engine.store.labels import LABELS_PREFIX, StoredLabels
from engine.store.run import Run

INDEX_VERSION = 1
PIECE_TRUST = 0.2
# The last one that was opened, after all that tells whether it is still true, even where none could be stored.
_kept: list[tuple[tuple[object, ...], Index]] = []


def add_index(run: Run, progress: Progress) -> Index:
    """Make it anew, and keep it if the workspace can be written to."""
    from engine.operations.search.profiling import index_of  # Slow to load, and a search seldom needs it.

    progress.stage("Indexing bases")
    key, index = _key(StoredLabels(run.workspace, run.item)), index_of(run)
    if run.workspace.is_writable:
        with suppress(OSError, UserError, DatabaseError):
            run.workspace.save_results(run.item, {key: index.save(run.item.folder)}, INDEX_VERSION)
    return index


def open_index(labels: StoredLabels, progress: Progress) -> Index:
    """One that is missing or damaged is made again."""
    workspace, item, key = labels.workspace, labels.run, _key(labels)

    def state() -> tuple[object, ...]:
        return workspace.result(item, key, INDEX_VERSION), key, item.folder, item.settings, item.facts, labels.scores

    for kept, index in _kept:
        if kept == state():
            return index
    try:
        index = Index.load(item.folder, str(state()[0]), item.facts.bases)
    except UserError:
        index = add_index(Run(workspace, item), progress)
    _kept[:] = [(state(), index)]
    return index


def _key(labels: StoredLabels) -> str:
    """Under this the catalogue names the files, until the labels change. Leads come a little after their labels."""
    return f"{LABELS_PREFIX}search-index{'-with-leads' * bool(labels.leads(0))}"


def has_english(run: RunItem) -> bool:
    """Only English words have classes and dictionary forms."""
    return str(run.settings["language"]).lower() == "en"


def word_trust(run: RunItem) -> float:
    """How far a word's code tells its meaning. That of “politeness” may be only that of its piece “polit”."""
    return PIECE_TRUST if run.facts.unit == "piece" else 1
