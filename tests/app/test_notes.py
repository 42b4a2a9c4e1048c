"""Every note of every table reaches the user."""

from dataclasses import replace

import pytest

from engine.core.tables import Table
from engine.operations.registry import Operation
from engine.operations.runs import listing
from sparsekb_tui.notes import notes_of
from sparsekb_tui.panes import path_search
from tests.samples import perform


def with_notes(tables):
    return [replace(table, notes=[*table.notes, f"Beware of {table.key}."]) for table in tables]


@pytest.fixture
def noted(monkeypatch):
    """Operations run in place, and each of their tables has a note."""
    run = Operation.run
    monkeypatch.setattr(Operation, "runs_in_place", lambda self, workspace: True)
    monkeypatch.setattr(Operation, "run", lambda *arguments: with_notes(run(*arguments)))


async def test_a_list_without_room_for_its_notes_points_to_them(opened, filled, monkeypatch):
    monkeypatch.setattr(listing, "run_caveats", lambda *_: ["Beware of [/b].", "Beware twice."])
    async with opened(filled) as user:
        for pane in "32":
            await user.press(pane)
            await user.sees("2 notes (press !)")
            await user.press("exclamation_mark", "exclamation_mark")
            await user.sees("Beware of [/b].", "Beware twice.")
            await user.press("escape")
        await user.press("9", "exclamation_mark")
        await user.sees("no further notes")


async def test_notes_of_tables_further_down_are_pointed_to(opened, filled, noted):
    async with opened(filled) as user:
        await user.burst("colon", *"word", "enter", *"boat1", "enter")
        await user.sees("Beware of bases.", "notes (press !)")
        await user.press("exclamation_mark")
        await user.sees("Beware of dense.", "Beware of edges.")


async def test_reading_shows_an_unknown_word_while_the_cursor_is_on_another(opened, filled, noted):
    async with opened(filled) as user:
        await user.burst("8", "n", *"boat1 zzz", "enter")
        await user.sees("Bases of “boat1”", "No vector for: zzz.", "Beware of bases.", "Beware of words.")
        assert "press !" not in user.screen


async def test_a_diff_keeps_the_notes_of_both_tables(opened, filled, noted):
    async with opened(filled) as user:
        await user.burst("colon", *"diff", "enter")
        await user.press("enter")
        await user.sees("Beware of diff.", "Beware of summary.")


async def test_a_notice_gives_its_results_notes_or_points_to_them(opened, filled, noted):
    async with opened(filled) as user:
        await user.press("2", "W", "enter")
        await user.sees("Wrote", "Beware")
        user.app.session.announce("Done.", with_notes([Table(f"table {n}", "", [], []) for n in range(15)]))
        await user.sees("Done. It has 15 notes (press !)")
        await user.press("exclamation_mark", "end")
        await user.sees("Beware of table 14.")


@pytest.mark.parametrize(
    ("command", "words"), [("path", {"first": "boat1", "second": "fruit2"}), ("group", {"words": "boat1,boat2"})]
)
def test_paths_keep_the_notes_of_the_tables_that_they_leave_out(filled, command, words):
    tables = with_notes(perform(filled, command, kb="graph", **words))
    finding = getattr(path_search, f"_{command}_finding")(tables)
    assert set(notes_of(finding.tables)) == set(notes_of(tables))


async def test_the_3d_view_shows_its_notes(opened, filled):
    async with opened(filled) as user:
        await user.press("v", "w")
        await user.burst("end", *",zzzzzzzzzzzzzzzzzzzz", "enter")
        await user.sees("2 notes (press !) · No vector for zzz")
        await user.press("exclamation_mark")
        await user.sees("of these words' variance.")
