"""The palette, forms, pages and notices."""

import tarfile
import threading
from pathlib import Path

import pytest

from engine.jobs.queue import Jobs
from engine.operations.registry import Operation
from engine.store.workspace import Workspace
from tests.samples import perform


@pytest.fixture
def in_place(monkeypatch):
    monkeypatch.setattr(Operation, "runs_in_place", lambda self, workspace: True)


async def test_the_palette_finds_actions_by_everyday_words(opened, filled):
    wanted = {
        "compare": {"diff", "evaluate", "study", "contrast"},
        "remove": {"edit", "delete"},
        "remvoe features": {"edit"},
        "how do I load my embeddings": {"vectors import"},
        "sae": {"build"},
    }
    async with opened(filled) as user:
        await user.press("colon")
        for text, commands in wanted.items():
            user.app.screen.field.value = text
            await user.settle()
            assert commands <= {row["shortcut"] for row in user.app.screen.sheet.view.section.table.rows[:6]}, text
        await user.burst("ctrl+u", *"xyzzy")
        await user.sees("No action matches")
        await user.burst("ctrl+u", *"star this", "enter")
        await user.sees("★")


async def test_forms_and_evaluation_start_from_the_current_run(opened, filled, sample_files):
    perform(filled, "vectors import", source=str(sample_files / "vectors.txt"), name="newer")
    perform(filled, "build", vectors="newer", kb="graph", name="latest", method="gmpo", bases=8, penalty=0.5)
    async with opened(filled) as user:
        await user.press("R", "k", "enter", "2", "n")
        await user.sees("● words  ○ newer")
        await user.press("escape", "6")
        await user.sees("clusters", "greedy")
        assert "latest" not in user.screen
        await user.press("9", "enter")
        await user.sees("first   ○ clusters  ● greedy", "second  ● clusters")


async def test_a_bad_value_keeps_the_form_open_at_its_field(opened, filled):
    async with opened(filled) as user:
        await user.burst("2", "n", "down", "down", *"greedy", "down", "enter")
        await user.sees("Name taken")
        await user.burst(*"a/b", "enter")
        await user.sees("cannot start with")
        await user.burst("escape", "colon", *"evaluate", "enter", *"gredy", "enter")
        await user.sees("Nothing is called “gredy”")
    assert not Jobs(filled).all()


async def test_a_page_keeps_its_answer_and_leads_to_bases(opened, filled, in_place):
    async with opened(filled) as user:
        await user.burst("colon", *"why", "enter", *"boat1", "enter", *"nope", "enter")
        await user.sees("“nope” has no vector")
        await user.burst("ctrl+u", *"boat2", "enter")
        await user.sees("boat1", "Ask again")
        answer = user.screen
        await user.press("enter")
        await user.sees("Link to label")
        await user.press("escape")
        assert user.screen == answer
        await user.press("n")
        await user.sees("boat2", "Cancel")


async def test_a_notice_covers_nothing(opened, filled):
    async with opened(filled) as user:
        await user.press("y")
        await user.sees("Copied")
        lines = user.screen.splitlines()
        assert "Copied" in lines[-2]
        assert lines[-3].startswith("╰")


async def test_a_bases_words_go_on_past_the_stored_ones(opened, filled):
    stored = perform(filled, "base", run="greedy", base=0)[0].rows
    every = perform(filled, "base", run="greedy", base=0, words=1_000)[0].rows
    assert len(stored) == 30 < len(every) == len({row["word"] for row in every})
    assert every[:30] == stored
    assert [row["coefficient"] for row in every] == pytest.approx(
        sorted((row["coefficient"] for row in every), reverse=True), abs=1e-3
    )
    async with opened(filled) as user:
        await user.burst("s", "tab")
        await user.press("end", "end")
        await user.sees(every[-1]["word"], f"{len(every)}/{len(every)}")


def test_details_are_plain_and_keep_their_stored_keys(filled):
    rows = {row["key"]: row for row in perform(filled, "show", kind="vectors", name="words")[0].rows}
    assert (rows["not utf8"]["what"], rows["not utf8"]["value"]) == ("Words with unreadable bytes", "0")


async def test_escape_gives_up_a_slow_query(opened, filled):
    release = threading.Event()
    async with opened(filled) as user:
        try:
            user.app.session.fetch(user.app, release.wait, lambda _: None, is_heavy=True)
            await user.pilot.press("colon", *"word", "enter", *"boat1", "enter")
            await user.glimpses("Starting")
            await user.pilot.press("escape")
            await user.glimpses("working…")
        finally:
            release.set()
        await user.settle()
        assert "8 bases" in user.screen
        assert "working" not in user.screen


async def test_the_list_is_the_commands_table_strongest_first_and_sorts_by_any_column(opened, filled):
    perform(filled, "note", run="greedy", base=3, star=True, label="Mine")
    rows = perform(filled, "bases", run="greedy")[0].rows
    async with opened(filled) as user:
        view = user.app.pane.listing.view
        grades = ["strong", "weak", "none"]
        assert view.section.shown_table.rows == sorted(
            rows, key=lambda row: (grades.index(row["grade"]), -row["score"])
        )
        for column in view.section.columns:
            await user.burst("s", "l")
            values = [row[column.key] for row in view.section.shown_table.rows]
            if column.key not in ("grade", "words"):
                assert values == sorted(values, reverse=view.section.is_descending), column.key
        await user.burst("/", *"mine")
        assert [row["base"] for row in view.section.shown_table.rows] == [3]


async def test_a_run_of_the_first_release_is_weak_until_it_is_relabelled(opened, tmp_path, in_place):
    with tarfile.open(Path(__file__).parents[1] / "released" / "format-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    async with opened(Workspace(tmp_path / "workspace")) as user:
        await user.press("3")
        await user.sees("0 strong, 8 weak", "Version 0.1 did not test", "Weak: it may be chance.")
        await user.press("L", "enter")
        await user.sees("8 strong")
