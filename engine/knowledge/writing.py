"""Saves a graph as indexed SQLite, with its adjacency arrays beside it."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from db import knowledge_writer as writer
from db.knowledge import DATABASE_FILE
from engine.core.progress import Progress
from engine.core.threads import blocks, thread_count
from engine.knowledge.adjacency import Adjacency
from engine.knowledge.assertions import SortedGraph


def write_knowledge(folder: Path, graph: SortedGraph, progress: Progress) -> None:
    # SQLite has one writer, so the arrays are made beside it.
    with ThreadPoolExecutor(1) as pool:
        cached = pool.submit(lambda: Adjacency.build(graph.edges, len(graph.order)).save(folder))
        if thread_count() == 1:
            cached.result()
        _write_database(folder / DATABASE_FILE, graph, progress)
        cached.result()


def _write_database(path: Path, graph: SortedGraph, progress: Progress) -> None:
    progress.stage("Writing the knowledge base", len(graph.order) + len(graph.edges))
    with closing(writer.create(path, thread_count())) as connection:
        writer.append(connection, "relations", range(len(graph.relations)), graph.relations)
        for block in blocks(len(graph.order), writer.ROWS_PER_INSERT):
            writer.append(connection, "terms", range(block.start, block.stop), graph.uris(block))
            progress.advance(block.stop - block.start)
        for block in blocks(len(graph.edges), writer.ROWS_PER_INSERT):
            part = graph.edges[block]
            columns = (part.start, part.end, part.relation, part.weight)
            writer.append(connection, "edges", *(column.tolist() for column in columns))
            progress.advance(len(part))
        progress.stage("Indexing the knowledge base")
        writer.finish(connection, graph.aliases)
