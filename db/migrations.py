"""The catalogue's schema, and the way to it from each released format. Only a new or older workspace loads this."""

import json
from collections.abc import Callable
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from sqlite_utils import Database
from sqlite_utils.db import ForeignKey

from db import old_results
from db.connection import format_version, transaction

# Append only: a released entry never changes. A workspace's format is the number of these that it has had.
# Each may read the items' files, in the folder that it is given, and changes none of them.
MIGRATIONS: list[Callable[[Database, Path], None]] = []


def migrate(connection: Connection, workspace: Path) -> None:
    """Apply what is missing, together with the new format number, or nothing."""
    database = Database(connection, execute_plugins=False)
    with transaction(connection):
        for number in range(format_version(connection), len(MIGRATIONS)):
            MIGRATIONS[number](database, workspace / "items")
            connection.execute(f"PRAGMA user_version = {number + 1}")


def _create_owned(database: Database, name: str, owner: str, columns: dict[str, type], **options: Any) -> None:
    """A table whose rows go when the item in the column `owner` does."""
    reference = ForeignKey(name, owner, "items", "id", on_delete="CASCADE")
    database.create_table(name, {owner: str, **columns}, foreign_keys=[reference], **options)


@MIGRATIONS.append
def _format_1(database: Database, items: Path) -> None:
    database.executescript(
        """
        CREATE TABLE items (
            id TEXT PRIMARY KEY,
            kind TEXT NOT NULL,
            name TEXT NOT NULL,
            finished INTEGER NOT NULL DEFAULT 0,
            settings TEXT NOT NULL,
            facts TEXT NOT NULL DEFAULT '{}',
            created TEXT NOT NULL,
            UNIQUE (kind, name)
        );
        CREATE TABLE inputs (
            item TEXT NOT NULL REFERENCES items ON DELETE CASCADE,
            role TEXT NOT NULL,
            input TEXT NOT NULL REFERENCES items DEFERRABLE INITIALLY DEFERRED,
            PRIMARY KEY (item, role)
        );
        CREATE TABLE results (
            item TEXT NOT NULL REFERENCES items ON DELETE CASCADE,
            key TEXT NOT NULL,
            value TEXT NOT NULL,
            PRIMARY KEY (item, key)
        );
        CREATE TABLE notes (
            run TEXT NOT NULL REFERENCES items ON DELETE CASCADE,
            base INTEGER NOT NULL,
            starred INTEGER NOT NULL DEFAULT 0,
            own_label TEXT NOT NULL DEFAULT '',
            note TEXT NOT NULL DEFAULT '',
            PRIMARY KEY (run, base)
        );
        CREATE TABLE jobs (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            command TEXT NOT NULL,
            title TEXT NOT NULL,
            settings TEXT NOT NULL,
            uses TEXT NOT NULL,
            queue TEXT NOT NULL,
            state TEXT NOT NULL DEFAULT 'queued',
            process TEXT NOT NULL DEFAULT '{}',
            error TEXT NOT NULL DEFAULT '{}',
            created REAL NOT NULL,
            started REAL,
            ended REAL,
            tables TEXT
        );
        CREATE TABLE preferences (key TEXT PRIMARY KEY, value TEXT NOT NULL);
        """
    )


@MIGRATIONS.append
def _format_2(database: Database, items: Path) -> None:
    """Items name the operation that made them, results their method's version, and labels become rows."""
    database.table("items").add_column("operation", str, not_null_default="")
    database.execute(
        """UPDATE items SET operation = CASE
               WHEN kind = 'kb' THEN 'kb import'
               WHEN id IN (SELECT item FROM inputs WHERE role = 'vectors') THEN iif(kind = 'run', 'build', 'enrich')
               WHEN kind = 'run' THEN 'codes import'
               WHEN json_type(settings, '$.corpus') IS NOT NULL THEN 'vectors train'
               ELSE 'vectors import' END"""
    )
    database.execute(
        """UPDATE items SET facts = json_set(facts, '$.relabelled', json('true')) WHERE kind = 'run' AND name IN (
               SELECT json_extract(settings, '$.run') FROM jobs WHERE command = 'relabel' AND state = 'done')"""
    )
    # What was the default then is automatic now, which for word vectors means the same. A study compares settings.
    database.execute(
        """UPDATE items SET settings = json_set(settings, '$.unit_length', NULL)
           WHERE json_type(settings, '$.unit_length') = 'false' AND json_extract(settings, '$.preset') = 'default'"""
    )
    database.table("results").add_column("version", int, not_null_default="1")
    _create_label_tables(database)
    for (run,) in database.execute("SELECT item FROM results WHERE key = 'labels/bases'").fetchall():
        _move_labels(database, run)
    # The index refers to rows by number, and VACUUM keeps only those numbers that are a column.
    database.table("notes").add_column("id", int)
    database.table("notes").transform(pk="id", column_order=["id"])
    database.table("notes").create_index(["run", "base"], unique=True)
    # Trigrams find any part of a word.
    for table, columns in {"bases": ["label", "concepts", "words"], "notes": ["own_label", "note"]}.items():
        database.table(table).enable_fts(columns, create_triggers=True, tokenize="trigram")


def _create_label_tables(database: Database) -> None:
    bases = {
        "id": int,
        "base": int,
        **dict.fromkeys(("grade", "label", "pattern", "guess", "concepts", "words", "linked", "languages"), str),
        **dict.fromkeys(("confident", "active"), int),
        **dict.fromkeys(("p", "score", "nppmi", "map", "refitted_map", "heldout_map", "tab", "refitted_nppmi"), float),
    }
    _create_owned(database, "bases", "run", bases, pk="id")
    database.table("bases").create_index(["run", "base"], unique=True)
    place, key = {"base": int, "rank": int}, ("run", "base", "rank")
    words = {"word": str, "coefficient": float, "relation": str, "concept": str}
    _create_owned(database, "top_words", "run", place | words, pk=key)
    concepts = {"in_label": int, "concept": str, "label": str, "score": float, "p": float, "overlap": int, "size": int}
    _create_owned(database, "base_concepts", "run", place | concepts, pk=key)


def _move_labels(database: Database, run: str) -> None:
    """Format 1 kept a run's list of bases as one JSON value, and each base's detail as another."""
    chosen = "FROM results WHERE item = ? AND (key = 'labels/bases' OR key GLOB 'labels/base/*')"
    stored = {key: json.loads(value) for key, value in database.execute(f"SELECT key, value {chosen}", [run])}
    bases, words, concepts = stored["labels/bases"], [], []
    for base in bases:
        place, detail = {"run": run, "base": base["base"]}, stored[f"labels/base/{base['base']}"]
        words += [{**place, "rank": rank, **word} for rank, word in enumerate(detail["words"])]
        concepts += [
            {**place, "rank": rank, "in_label": rank < len(detail["concepts"]), **concept}
            for rank, concept in enumerate(detail["concepts"] + detail["runners_up"])
        ]
    # Its test was too easy to pass, its chance too low, and its MAP that of another label.
    ungraded = {"run": run, "grade": "ungraded", "confident": False, "map": None, "pattern": "", "languages": []}
    database.table("bases").insert_all({**base, **ungraded, "refitted_map": base["map"]} for base in bases)
    unknown = ("strong", "weak", "spelling", "confident", "confident_share", "chance_map", "chance_heldout_map")
    nulls = ", ".join(f"'$.{name}', NULL" for name in unknown)
    database.execute(
        f"UPDATE results SET value = json_set(value, {nulls}) WHERE item = ? AND key = 'labels/scores'", [run]
    )
    database.table("top_words").insert_all(words)
    database.table("base_concepts").insert_all(concepts)
    database.execute(f"DELETE {chosen}", [run])


@MIGRATIONS.append
def _format_3(database: Database, items: Path) -> None:
    """Bases gain rules, and what they lead to. What the first two releases stored becomes what this one could have."""
    database.table("bases").add_column("rule", str, not_null_default="")
    for name in ("rule_score", "holds_from"):
        database.table("bases").add_column(name, float)
    leads = dict.fromkeys(("leads_to", "leads_name", "leads_grade", "promotes"), str)
    _create_owned(
        database, "leads", "run", {"base": int, **leads, "leads_p": float, "effect_p": float}, pk=("run", "base")
    )
    old_results.recount_runs(database, items)
    old_results.rename_per_word(database)
    old_results.mend_grades(database)
    old_results.mend_coherence(database, items)
    old_results.withdraw_overlapped(database)
