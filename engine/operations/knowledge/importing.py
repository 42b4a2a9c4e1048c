"""Imports one graph, or several joined, as a knowledge base."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import engine.knowledge
from engine.core.errors import InputError
from engine.core.progress import Progress
from engine.core.tables import Column, Table
from engine.core.text import counted
from engine.files.official_downloads import DOWNLOADS
from engine.files.source import file_sha256, open_source, zip_members
from engine.knowledge.assertions import OTHER_LANGUAGE, Assertions
from engine.knowledge.reading import Reading, is_dump, read_graph
from engine.knowledge.settings import GraphSettings
from engine.knowledge.writing import write_knowledge
from engine.operations.knowledge.settings import STARTER, KnowledgeImportSettings
from engine.store.items import KnowledgeItem
from engine.store.workspace import Workspace

STARTER_FILE = Path(engine.knowledge.__file__).with_name("starter") / "edges.tsv.xz"
STARTER_NOTE = "The starter knowledge base is ConceptNet 4 and WordNet, in English. It is not the full ConceptNet."

_COLUMNS = [
    Column("name", "Name"),
    Column("terms", "Terms", "int"),
    Column("edges", "Edges", "int", "Distinct triples of relation, start and end."),
    Column("languages", "Languages", "int"),
    Column("relations", "Relations", "int"),
    Column("dropped", "Rows dropped", "int", "Rows that added no edge. The notes say why."),
    Column("columns", "Read as", "list", "For each source.", hidden=True),
    Column("sample", "Sample edge", "list", "For each source.", hidden=True),
]


def import_knowledge(workspace: Workspace, settings: KnowledgeImportSettings, progress: Progress) -> list[Table]:
    sources = [settings.source, *settings.join]
    with workspace.create(KnowledgeItem, settings.name, "kb import", settings) as draft, ThreadPoolExecutor(1) as pool:
        paths = {source: _fetch(source, workspace, progress) for source in sources}
        assertions, readings = Assertions(), dict.fromkeys(paths, Reading("", ""))
        # Dumps go first, so that a table's words can take their spelling.
        for source in sorted(paths, key=lambda source: not _is_dump(paths[source], settings)):
            readings[source] = _read(source, paths[source], settings, assertions, progress)
        checksums = pool.map(file_sha256, paths.values())
        progress.stage("Sorting the terms")
        terms = assertions.sort_terms()
        relations, edges = write_knowledge(draft.folder, assertions, terms, progress)

        facts = draft.facts
        facts.source = " + ".join(Path(source).name for source in paths) if settings.join else settings.source
        facts.source_hashes = hashes = list(checksums)
        facts.sha256 = hashlib.sha256("".join(sorted(hashes)).encode()).hexdigest() if hashes[1:] else hashes[0]
        facts.starter = STARTER in paths
        facts.terms, facts.edges = len(terms.order), edges
        facts.languages, facts.relations = terms.languages(), relations
        facts.dropped = dict(+assertions.dropped)
        facts.notes = [STARTER_NOTE] * facts.starter + [_reading_note(*each) for each in readings.items()]
        facts.notes += _drop_notes(assertions) + _absence_notes(settings, facts.languages)
        del terms, assertions
        _prepare_searches(progress)
    row = {
        "name": draft.name,
        "terms": facts.terms,
        "edges": facts.edges,
        "languages": len(facts.languages),
        "relations": len(facts.relations),
        "dropped": sum(facts.dropped.values()),
        "columns": [reading.columns for reading in readings.values()],
        "sample": [reading.sample for reading in readings.values()],
    }
    return [Table("knowledge", "Knowledge base", _COLUMNS, [row], facts.notes)]


def _prepare_searches(progress: Progress) -> None:
    """Compile the search kernel here, in a job, so that no key press in the app waits for it."""
    progress.stage("Preparing searches")
    from engine.paths.search import warm_up  # Late, so that numba's memory is not added to the graph's.

    warm_up()


def _fetch(source: str, workspace: Workspace, progress: Progress) -> Path:
    if source in DOWNLOADS and DOWNLOADS[source].kind != "kb":
        known = ", ".join(name for name, download in DOWNLOADS.items() if download.kind == "kb")
        raise InputError("Not a knowledge base", f"“{source}” is another kind of download. Choose from {known}.")
    return STARTER_FILE if source == STARTER else workspace.fetch(source, progress)


def _member(path: Path, settings: KnowledgeImportSettings) -> str | None:
    return settings.member if not settings.join or zip_members(path) else None


def _is_dump(path: Path, settings: KnowledgeImportSettings) -> bool:
    with open_source(path, Progress(), _member(path, settings)) as source:
        return is_dump(source)


def _read(name: str, path: Path, asked: KnowledgeImportSettings, graph: Assertions, progress: Progress) -> Reading:
    settings = GraphSettings(languages=asked.languages) if name == STARTER else asked
    with open_source(path, progress, _member(path, asked)) as source:
        try:
            reading = read_graph(source, settings, graph)
        except InputError as error:
            raise (InputError(error.title, f"In {source.name}: {error.message}") if asked.join else error) from None
    if not reading.sample:
        is_filtered = graph.dropped[OTHER_LANGUAGE] > 0
        advice = "“languages”, which takes codes such as en,fr" if is_filtered else "that it is the right file"
        raise InputError("No edges", " ".join([f"{name} gave no edges.", *_drop_notes(graph), f"Check {advice}."]))
    return reading


def _reading_note(source: str, reading: Reading) -> str:
    return f"Read {Path(source).name} as {reading.columns}. Sample edge: {reading.sample}. {reading.advice}".strip()


def _drop_notes(assertions: Assertions) -> list[str]:
    reasons = [f"{count:,} as {reason}" for reason, count in (+assertions.dropped).most_common()]
    total = counted(assertions.dropped.total(), "row")
    return [f"The import of the knowledge base dropped {total}: {'; '.join(reasons)}."] if reasons else []


def _absence_notes(settings: KnowledgeImportSettings, found: dict[str, int]) -> list[str]:
    absent = [language for language in settings.languages if language.lower() not in found]
    return [f"The knowledge base has no terms in {', '.join(absent)}, which were asked for."] if absent else []
