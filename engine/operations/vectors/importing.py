"""Import vectors from a file, a known download or a model."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from engine.core.errors import InputError, NotFoundError, SettingError
from engine.core.progress import Progress
from engine.core.tables import Table
from engine.files.official_downloads import DOWNLOADS
from engine.files.source import Source, file_sha256, open_source, zip_members
from engine.operations.vectors.settings import HUB_PREFIX, VectorImportSettings
from engine.store.items import VectorItem
from engine.store.vector_writing import save_batches, summary
from engine.store.workspace import Workspace
from engine.vectors.batches import Batch
from engine.vectors.numpy_format import read_npy
from engine.vectors.recognition import Format, recognise
from engine.vectors.text_format import read_text_vectors
from engine.vectors.vector_set import VectorSet
from engine.vectors.word2vec_binary import read_binary_vectors
from engine.vectors.word_list import word_list_needed, word_list_not_needed

_CIRCULAR = "These vectors were made from ConceptNet (Numberbatch), so scores against ConceptNet are circular."
# ConceptNet writes each digit of a long number as #, and the English Numberbatch is sorted, so it starts with these.
_NUMBERBATCH_START = ["##", "###", "####"]


def import_vectors(workspace: Workspace, settings: VectorImportSettings, progress: Progress) -> list[Table]:
    with workspace.create(VectorItem, settings.name, "vectors import", settings) as draft:
        draft.facts.source = settings.source
        draft.facts.notes = []
        if settings.source.startswith(HUB_PREFIX) or Path(settings.source).is_dir():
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
    if not path.exists():
        message = f"There is no file at {path}. Check the path, or give {HUB_PREFIX}ORG/MODEL or one of {names}."
        raise NotFoundError("No such file", message)
    with (
        open_source(path, progress, settings.member or (known.member if known else None)) as source,
        TemporaryDirectory(dir=draft.folder) as scratch,
    ):
        found = recognise(source)
        save_batches(draft, _read(source, found, settings, Path(scratch), progress), settings.limit)
        progress.stage("Taking the checksum")
        draft.facts.format = found
        draft.facts.sha256 = source.sha256()
    if settings.words and Path(settings.words).is_file():
        draft.facts.words_sha256 = file_sha256(Path(settings.words))
    if source.member:
        draft.facts.member = source.member
    if _is_numberbatch(f"{path.name} {source.name}", VectorSet(draft.folder).words):
        draft.facts.from_conceptnet = True
        draft.facts.notes.append(_CIRCULAR)


def _read(
    source: Source, found: Format, settings: VectorImportSettings, scratch: Path, progress: Progress
) -> Iterator[Batch]:
    if (found == "NumPy") != bool(settings.words):
        raise word_list_not_needed(source.name) if settings.words else word_list_needed(source.name)
    if settings.words:
        matrix = source.unpacked_in(scratch)
        is_member = settings.words in zip_members(source.path)
        path, member = (source.path, settings.words) if is_member else (Path(settings.words), None)
        with open_source(path, progress, member) as word_list:
            yield from read_npy(matrix, word_list.stream, progress)
    elif found == "gensim":
        if not settings.allow_pickle:
            message = f"{source.name} is a Python pickle, such as gensim saves, and loading one can run any code."
            raise InputError("Pickle not loaded", f"{message} If you trust its maker, set “allow-pickle”.")
        from engine.vectors.gensim_format import read_gensim

        yield from read_gensim(source, scratch, progress)
    elif found == "fastText model":
        from engine.vectors.fasttext_binary import read_fasttext

        yield from read_fasttext(source.unpacked_in(scratch), progress)
    elif found == "word2vec binary":
        yield from read_binary_vectors(source.stream)
    else:
        yield from read_text_vectors(source.stream)


def _is_numberbatch(file_names: str, words: list[str]) -> bool:
    return "numberbatch" in file_names.lower() or words[0].startswith("/c/") or words[:3] == _NUMBERBATCH_START
