"""Saves a graph as indexed SQLite, with its adjacency arrays beside it."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from db import knowledge_writer as writer
from db.knowledge import DATABASE_FILE
from engine.core.progress import Progress
from engine.core.threads import blocks, made_ahead, thread_count
from engine.knowledge.adjacency import Adjacency
from engine.knowledge.assertions import Assertions, SortedTerms
from engine.knowledge.edges import Edges

_TERMS_PER_BATCH = 1 << 15


def write_knowledge(folder: Path, graph: Assertions, terms: SortedTerms, progress: Progress) -> tuple[list[str], int]:
    """Return the relations and the number of edges. SQLite has one writer, so all else is done beside it."""
    path = folder / DATABASE_FILE
    with ThreadPoolExecutor(1) as pool, closing(writer.create(path, thread_count())) as connection:
        ordered = pool.submit(graph.sort_edges, terms)
        cached = pool.submit(lambda: Adjacency.build(ordered.result()[1], len(terms.order)).save(folder))
        if thread_count() == 1:
            cached.result()
        writer.add_terms(connection, _uris(terms, progress), terms.aliases)
        relations, edges = ordered.result()
        writer.append(connection, "relations", range(len(relations)), relations)
        for columns in _columns(edges, progress):
            writer.append(connection, "edges", *columns)
        progress.stage("Indexing the knowledge base")
        writer.finish(connection)
        cached.result()
    return relations, len(edges)


def _uris(terms: SortedTerms, progress: Progress) -> Iterator[list[str]]:
    progress.stage("Writing the terms", len(terms.order))
    with made_ahead(map(terms.uris, blocks(len(terms.order), _TERMS_PER_BATCH))) as batches:
        for uris in batches:
            yield uris
            progress.advance(len(uris))


def _columns(edges: Edges, progress: Progress) -> Iterator[list[list[float]]]:
    progress.stage("Writing the edges", len(edges))
    for block in blocks(len(edges), writer.ROWS_PER_INSERT):
        yield [column.tolist() for column in vars(edges[block]).values()]
        progress.advance(block.stop - block.start)
