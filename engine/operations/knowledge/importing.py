"""Imports a knowledge base into the workspace."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import engine.knowledge
from db import knowledge_writer as writer
from engine.core.errors import InputError
from engine.core.progress import Progress
from engine.core.tables import Column, Table
from engine.core.text import counted
from engine.core.threads import blocks, thread_count
from engine.files.official_downloads import DOWNLOADS
from engine.files.source import Source, open_source
from engine.knowledge.adjacency import Adjacency
from engine.knowledge.assertions import OTHER_LANGUAGE, Assertions
from engine.knowledge.base import DATABASE_FILE
from engine.knowledge.table import read_table
from engine.operations.knowledge.settings import STARTER, KnowledgeImportSettings
from engine.store.items import KnowledgeItem
from engine.store.workspace import Workspace

STARTER_FILE = Path(engine.knowledge.__file__).with_name("starter") / "edges.tsv.xz"
STARTER_NOTE = "The starter knowledge base is ConceptNet 4 and WordNet, in English. It is not the full ConceptNet."

# A line as ConceptNet writes it. A dump that has been through a spreadsheet is read as a table.
_DUMP_LINE = re.compile(rb"(\xef\xbb\xbf)?/a/\[[^\t\n]*\t/r/([^\t\n]*\t){3}\{[^\t\r\n]*\}\r?\n")

_COLUMNS = [
    Column("name", "Name"),
    Column("terms", "Terms", "int"),
    Column("edges", "Edges", "int", "Distinct triples of relation, start and end."),
    Column("languages", "Languages", "int"),
    Column("relations", "Relations", "int"),
    Column("dropped", "Rows dropped", "int", "Rows that added no edge. The notes say why."),
]


def import_knowledge(workspace: Workspace, settings: KnowledgeImportSettings, progress: Progress) -> list[Table]:
    """Read a dump or a table of edges into indexed SQLite, with its adjacency arrays beside it."""
    is_starter = settings.source == STARTER
    with workspace.create(KnowledgeItem, settings.name, "kb import", settings) as draft:
        path = STARTER_FILE if is_starter else _fetch(settings.source, workspace, progress)
        with open_source(path, progress, settings.member) as source:
            assertions = _read(source, settings)
        progress.stage("Sorting terms and edges")
        assertions.tidy()
        _require_edges(assertions, settings)
        # SQLite has one writer, so the rest of the work goes on beside it.
        with ThreadPoolExecutor(1) as pool:
            checksum = pool.submit(source.sha256)
            cached = pool.submit(lambda: Adjacency.build(assertions.edges, len(assertions.terms)).save(draft.folder))
            if thread_count() == 1:
                cached.result()
            _write_database(draft.folder / DATABASE_FILE, assertions, progress)
            cached.result()
        languages = assertions.languages()
        draft.facts.source = settings.source
        draft.facts.sha256 = checksum.result()
        draft.facts.starter = is_starter
        draft.facts.terms = len(assertions.terms)
        draft.facts.edges = len(assertions.edges)
        draft.facts.languages = languages
        draft.facts.relations = assertions.relations
        draft.facts.dropped = dict(+assertions.dropped)
        draft.facts.notes = [STARTER_NOTE] * is_starter + _drop_notes(assertions) + _absence_notes(settings, languages)
        _prepare_searches(progress)
    return [_summary(draft)]


def _prepare_searches(progress: Progress) -> None:
    """Compile the search kernel here, in a job, so that no key press in the app waits for it."""
    from engine.paths.search import warm_up

    progress.stage("Preparing searches")
    warm_up()


def _fetch(source: str, workspace: Workspace, progress: Progress) -> Path:
    if source in DOWNLOADS and DOWNLOADS[source].kind != "kb":
        known = ", ".join(name for name, download in DOWNLOADS.items() if download.kind == "kb")
        raise InputError("Not a knowledge base", f"“{source}” is another kind of download. Choose from {known}.")
    return workspace.fetch(source, progress)


def _read(source: Source, settings: KnowledgeImportSettings) -> Assertions:
    languages = {language.lower() for language in settings.languages}
    if _DUMP_LINE.match(source.stream.peek()):
        from engine.knowledge.dump import read_dump  # Spares a table, such as the starter, the loading of numba.

        return read_dump(source.stream, languages)
    return read_table(source.stream, settings.language, languages)


def _require_edges(assertions: Assertions, settings: KnowledgeImportSettings) -> None:
    if len(assertions.edges):
        return
    is_filtered = assertions.dropped[OTHER_LANGUAGE] > 0
    advice = (
        "Check “languages”, which takes codes such as en,fr." if is_filtered else "Check that it is the right file."
    )
    raise InputError("No edges", " ".join([f"{settings.source} gave no edges.", *_drop_notes(assertions), advice]))


def _write_database(path: Path, assertions: Assertions, progress: Progress) -> None:
    terms, edges = assertions.terms, assertions.edges
    progress.stage("Writing the knowledge base", len(terms) + len(edges))
    with closing(writer.create(path, thread_count())) as connection:
        writer.append(connection, "relations", range(len(assertions.relations)), assertions.relations)
        for block in blocks(len(terms), writer.ROWS_PER_INSERT):
            uris = terms[block].to_numpy(zero_copy_only=False).tolist()
            writer.append(connection, "terms", range(block.start, block.stop), uris)
            progress.advance(len(uris))
        for block in blocks(len(edges), writer.ROWS_PER_INSERT):
            part = edges[block]
            columns = (part.start, part.end, part.relation, part.weight)
            writer.append(connection, "edges", *(column.tolist() for column in columns))
            progress.advance(len(part))
        progress.stage("Indexing the knowledge base")
        writer.finish(connection)


def _drop_notes(assertions: Assertions) -> list[str]:
    reasons = [f"{count:,} as {reason}" for reason, count in (+assertions.dropped).most_common()]
    total = counted(assertions.dropped.total(), "row")
    return [f"The import of the knowledge base dropped {total}: {'; '.join(reasons)}."] if reasons else []


def _absence_notes(settings: KnowledgeImportSettings, found: dict[str, int]) -> list[str]:
    absent = [language for language in settings.languages if language.lower() not in found]
    return [f"The knowledge base has no terms in {', '.join(absent)}, which were asked for."] if absent else []


def _summary(item: KnowledgeItem) -> Table:
    facts = item.facts
    row = {
        "name": item.name,
        "terms": facts.terms,
        "edges": facts.edges,
        "languages": len(facts.languages),
        "relations": len(facts.relations),
        "dropped": sum(facts.dropped.values()),
    }
    return Table("knowledge", "Knowledge base", _COLUMNS, [row], facts.notes)
