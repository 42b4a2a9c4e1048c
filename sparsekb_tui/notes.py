"""The notes of results, gathered for when there is no room for them beside their tables."""

from collections.abc import Iterable

from engine.core.tables import Table
from engine.core.text import counted


def notes_of(tables: Iterable[Table]) -> list[str]:
    return list(dict.fromkeys(note for table in tables for note in table.notes if note))


def pointer_to_notes(tables: Iterable[Table]) -> str:
    return f"{counted(len(notes_of(tables)), 'note')} (press !)"


def only_notes(tables: Iterable[Table]) -> list[Table]:
    return [
        Table(table.key, table.title, [], [], [f"• {note}" for note in notes])
        for table in tables
        if (notes := notes_of([table]))
    ]
