"""Small knowledge bases for tests."""

import json
import sqlite3
import uuid
from contextlib import closing

from db.knowledge import DATABASE_FILE
from engine.core.progress import Progress
from engine.operations.knowledge.importing import import_knowledge
from engine.operations.knowledge.settings import KnowledgeImportSettings
from engine.store.items import KnowledgeItem


def dump_line(relation, start, end, weight=1.0, **details):
    info = json.dumps({"dataset": "/d/test", **details, "weight": weight}, ensure_ascii=False)
    return f"/a/[/r/{relation}/,{start}/,{end}/]\t/r/{relation}\t{start}\t{end}\t{info}\n"


def import_text(workspace, content, name=None, **settings):
    """Import text or bytes as a file, and return the item."""
    name = name or uuid.uuid4().hex
    path = workspace.folder / f"{name}.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    import_knowledge(workspace, KnowledgeImportSettings(source=str(path), name=name, **settings), Progress())
    return workspace.item(KnowledgeItem, name)


def import_edges(workspace, edges, name=None):
    """Import rows of relation, start, end and perhaps weight."""
    return import_text(workspace, "".join("\t".join(map(str, edge)) + "\n" for edge in edges), name)


def stored_edges(item):
    """The weight of each (relation, start, end), as any SQLite client would read them."""
    with closing(sqlite3.connect(item.folder / DATABASE_FILE)) as connection:
        return {tuple(row[:3]): row[3] for row in connection.execute("SELECT * FROM assertions")}
