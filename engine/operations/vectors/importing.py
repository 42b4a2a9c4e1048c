"""Import vectors from a file, a known download or a model."""

from pathlib import Path

from engine.core.errors import NotFoundError, SettingError
from engine.core.progress import Progress
from engine.core.tables import Table
from engine.files.official_downloads import DOWNLOADS
from engine.files.source import archive_holding, file_sha256, open_source
from engine.models.tap import HUB_PREFIX
from engine.operations.vectors.activations import import_activations
from engine.operations.vectors.saving import save_batches, summary
from engine.operations.vectors.settings import VectorImportSettings
from engine.store.data_warnings import NUMBERBATCH_NOTE
from engine.store.items import VectorItem
from engine.store.workspace import Workspace
from engine.vectors.reading import is_numberbatch, read_vectors
from engine.vectors.vector_set import VectorSet


def import_vectors(workspace: Workspace, settings: VectorImportSettings, progress: Progress) -> list[Table]:
    with workspace.create(VectorItem, settings.name, "vectors import", settings) as draft:
        draft.facts.source = settings.source
        draft.facts.notes = []
        if settings.contexts:
            import_activations(draft, settings, progress)
        elif settings.source.startswith(HUB_PREFIX) or Path(settings.source).is_dir():
            _import_model(draft, settings, progress)
        else:
            _import_file(draft, settings, workspace, progress)
        if settings.limit and draft.facts.words + draft.facts.repeats == settings.limit:
            draft.facts.notes.append(f"Reading stopped at the limit of {settings.limit:,} rows.")
    return [summary("Imported vectors", [draft])]


def _import_model(draft: VectorItem, settings: VectorImportSettings, progress: Progress) -> None:
    from engine.models.hub import HubFiles, files_in
    from engine.vectors.token_table import TokenTable

    is_remote = settings.source.startswith(HUB_PREFIX)
    hub = HubFiles(settings.source.removeprefix(HUB_PREFIX), progress) if is_remote else None
    table, facts = TokenTable(hub or files_in(Path(settings.source))), draft.facts
    facts.format, facts.token_table, facts.tensor, facts.tokens = "token table", True, table.tensor, table.tokens
    facts.sha256, facts.revision = file_sha256(table.path), hub.revision if hub else None
    facts.notes.append(f"Whole words only, from a model's table of {table.tokens:,} tokens.")
    save_batches(draft, table.whole_words(progress), settings.limit)


def _import_file(draft: VectorItem, settings: VectorImportSettings, workspace: Workspace, progress: Progress) -> None:
    known = DOWNLOADS.get(settings.source.lower())
    names = ", ".join(name for name, download in DOWNLOADS.items() if download.kind == "vectors")
    if known and known.kind != "vectors":
        raise SettingError("Not word vectors", f"“{settings.source}” holds no vectors. These do: {names}.")
    path = workspace.fetch(settings.source, progress)
    if not (path.exists() or archive_holding(path)):
        message = f"There is no file at {path}. Check the path, or give {HUB_PREFIX}ORG/MODEL or one of {names}."
        raise NotFoundError("No such file", message)
    if path.suffix == ".npz" and not (settings.member or settings.words):
        advice = "For activations, set “contexts”. For word vectors, set “words”, and “member” if there are several."
        raise SettingError("Contexts or words needed", f"{path.name} holds only arrays. {advice}")
    with open_source(path, progress, settings.member or (known.member if known else None)) as source:
        reading = read_vectors(
            source, settings.words, progress, draft.folder, settings.allow_pickle, settings.columns, settings.header
        )
        draft.facts.format, draft.facts.notes = reading.format, list(reading.notes)
        save_batches(draft, reading.batches, settings.limit)
        progress.stage("Taking the checksum")
        draft.facts.sha256 = source.sha256()
    if settings.words and Path(settings.words).is_file():
        draft.facts.words_sha256 = file_sha256(Path(settings.words))
    if source.member:
        draft.facts.member = source.member
    if is_numberbatch(f"{path.name} {source.name}", VectorSet(draft.folder).words):
        draft.facts.from_conceptnet = True
        draft.facts.notes.append(NUMBERBATCH_NOTE)
