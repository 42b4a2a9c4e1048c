"""The steps of the migration to format 3, which spare the rest of the code the results of 0.1 and 0.2.

Labels stay as they may have been published. Where they are in doubt, or a figure is withdrawn, a note says so.
"""

import json
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import numpy as np
from sqlite_utils import Database

from db.connection import DatabaseError, format_version
from db.knowledge import open_reader

_SCORES = "key = 'labels/scores'"
_COHERENCE_ROWS = "key GLOB 'coherence/*'"


def _add_note(database: Database, run: str, note: str) -> None:
    """It follows the run's labels until they are replaced."""
    query = f"UPDATE results SET value = json_insert(value, '$.notes[#]', ?) WHERE item = ? AND {_SCORES}"
    database.execute(query, [note, run])


def _withdraw(database: Database, run: str, condition: str) -> None:
    """No method has version 0, so these results are measured again. Until then they can still be queried."""
    database.execute(f"UPDATE results SET version = 0 WHERE item = ? AND ({condition})", [run])


def recount_runs(database: Database, items: Path) -> None:
    """A run's figures leave out the rows that were set aside."""
    # It was taken on training rows. `evaluate` measures it again.
    database.execute("UPDATE items SET facts = json_remove(facts, '$.explained_variance') WHERE kind = 'run'")
    runs = """SELECT id, facts, (SELECT input FROM inputs WHERE item = id AND role = 'vectors')
              FROM items WHERE kind = 'run' AND finished"""
    for run, stored, vectors in database.execute(runs).fetchall():
        with suppress(OSError, ValueError, EOFError):  # A damaged item must not keep the others from opening.
            facts = _recounted(json.loads(stored), items / run, items / (vectors or run))
            database.execute("UPDATE items SET facts = ? WHERE id = ?", [json.dumps(facts), run])


def _recounted(facts: dict[str, Any], run: Path, rows: Path) -> dict[str, Any]:
    """A run's facts, with its active, dead and dense bases counted on the usable rows alone."""
    if facts.get("rows"):
        stem, is_usable = "occurrence-codes", np.zeros(facts["rows"], bool)
        is_usable[np.load(rows / "word-rows.npy", mmap_mode="r")] = True
    else:
        stem, is_usable = "codes", np.load(rows / "norms.npy") > 0 if rows != run else np.ones(1, bool)
    if is_usable.all():
        return facts
    starts, bases = (np.load(run / f"{stem}-{part}.npy", mmap_mode="r") for part in ("indptr", "indices"))
    counts, step = np.zeros(facts["bases"], np.int64), 1 << 16
    for first in range(0, len(is_usable), step):
        bounds = starts[first : first + step + 1]
        is_counted = np.repeat(is_usable[first : first + step], np.diff(bounds))
        counts += np.bincount(bases[bounds[0] : bounds[-1]][is_counted], minlength=len(counts))
    rates = counts / is_usable.sum()
    notes = [note for note in facts.get("notes", []) if "are dead (active in none" not in note]
    figures = {"nonzeros": float(rates.sum()), "dead": int((rates == 0).sum()), "dense": int((rates > 0.1).sum())}
    return {**facts, **figures, "notes": notes}


def rename_per_word(database: Database) -> None:
    """Among a run's settings it meant the rows learned from. Among its facts, it was always the same."""
    renamed = "json_set(settings, '$.learned_per_word', json_extract(settings, '$.per_word'))"
    database.execute("UPDATE items SET facts = json_remove(facts, '$.per_word') WHERE kind = 'run'")
    for table, command in (("items", "operation"), ("jobs", "command")):
        database.execute(
            f"""UPDATE {table} SET settings = json_remove({renamed}, '$.per_word')
                WHERE {command} = 'build' AND json_type(settings, '$.per_word') IS NOT NULL"""
        )


def mend_grades(database: Database) -> None:
    """A label has one p, and one that was never tested against random directions is weak."""
    database.execute(
        """UPDATE base_concepts SET p = iif(in_label, (
               SELECT p FROM bases WHERE bases.run = base_concepts.run AND bases.base = base_concepts.base), NULL)"""
    )
    database.execute("UPDATE bases SET grade = iif(concepts = '[]', 'none', 'weak') WHERE grade = 'ungraded'")
    for run, stored in database.execute(f"SELECT item, value FROM results WHERE {_SCORES}").fetchall():
        scores = json.loads(stored)
        if scores["strong"] is None:
            scores |= dict.fromkeys(("strong", "spelling", "confident"), 0) | {"confident_share": 0.0}
            # No p is above this level, so none is given as the reason for a grade.
            scores |= {"weak": scores["labelled"], "level": 1.0}
            database.execute(f"UPDATE results SET value = ? WHERE item = ? AND {_SCORES}", [json.dumps(scores), run])
            doubt = (
                "Version 0.1 did not test these labels against random directions, so all count as weak, and their p "
                "is from an easier test."
            )
        else:
            doubt = "Version 0.2 graded these labels, by a test that is too easy where bases are dead or rare."
        _add_note(database, run, f"{doubt} Relabel the run.")


def mend_coherence(database: Database, items: Path) -> None:
    """Version 0.1 followed edges of weight 0, and left the rows of an interrupted study among finished ones."""
    studies = f"""SELECT id, input, value, json_extract(facts, '$.bases') > (
                      SELECT count(*) FROM results WHERE item = id AND {_COHERENCE_ROWS})
                  FROM items JOIN inputs ON inputs.item = id JOIN results ON results.item = id
                  WHERE role = 'kb' AND key = 'coherence-settings'
                  AND id NOT IN (SELECT item FROM results WHERE key = 'coherence-heeds-weights')"""
    found = database.execute(studies).fetchall()
    weightless = {graph for graph in {graph for _, graph, *_ in found} if _has_weightless_edges(items / graph)}
    for run, graph, settings, is_unfinished in found:
        if graph in weightless:
            _withdraw(database, run, "key GLOB 'coherence*'")
            _add_note(database, run, "Version 0.1 followed edges of weight 0. Run “relabel” and “coherence” again.")
        elif is_unfinished:
            prefix = f"coherence-unfinished/{json.dumps([None, json.loads(settings)], sort_keys=True)}/"
            move = "UPDATE OR REPLACE results SET key = replace(key, 'coherence/', ?)"
            database.execute(f"{move} WHERE item = ? AND {_COHERENCE_ROWS}", [prefix, run])
            _withdraw(database, run, "key = 'coherence-settings'")
    database.execute("DELETE FROM results WHERE key IN ('coherence-heeds-weights', 'has-weight-0')")


def _has_weightless_edges(graph: Path) -> bool:
    with suppress(DatabaseError), closing(open_reader(graph)) as connection:
        if format_version(connection) == 1:
            return connection.execute("SELECT 1 FROM edges WHERE weight = 0 LIMIT 1").fetchone() is not None
    return False


def withdraw_overlapped(database: Database) -> None:
    """A job that ran during a run's last relabelling may have kept results of the labels before."""
    runs = """WITH work AS (
                  SELECT items.id AS run, jobs.id AS job, command, state, started, ended
                  FROM jobs, json_each(uses) JOIN items
                  ON kind = 'run' AND kind = json_extract(value, '$[0]') AND name = json_extract(value, '$[1]')
              ), last AS (
                  SELECT run, max(job) AS job, started, ended FROM work
                  WHERE command = 'relabel' AND state = 'done' GROUP BY run
              )
              SELECT DISTINCT run FROM last JOIN work USING (run)
              WHERE work.job != last.job AND work.started < last.ended AND last.started < work.ended"""
    for (run,) in database.execute(runs).fetchall():
        _withdraw(database, run, "key NOT IN ('labels/scores', 'labels/calibration', 'atom_words')")
        note = "A job overlapped this run's last relabelling, so its coherence and other scores must be measured again."
        _add_note(database, run, note)
