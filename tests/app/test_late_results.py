"""Results that come after the user has moved on."""

import threading
from contextlib import asynccontextmanager

import pytest

from sparsekb_tui.dialogs.dialog import Chooser, Tables
from sparsekb_tui.dialogs.jobs import JobList
from sparsekb_tui.dialogs.search import Search


@asynccontextmanager
async def slow_queries(user, is_heavy=True):
    """Queries wait until the block ends."""
    release = threading.Event()
    user.app.session.fetch(user.app, release.wait, lambda _: None, is_heavy=is_heavy)
    try:
        yield
        await user.app.keys.waiting.join()
    finally:
        release.set()
    await user.settle()


def dialogs(user):
    return [type(screen) for screen in user.app.screen_stack[1:]]


@pytest.mark.parametrize("later", [[], [JobList]])
async def test_a_closed_dialog_closes_nothing_else(opened, filled, later):
    async with opened(filled) as user:
        await user.press("f")
        search = user.app.screen
        await user.press("escape", *"J" * len(later))
        search.dismiss({"kind": "word", "match": "boat1"})
        await user.settle()
        assert dialogs(user) == later
        assert "Bases of" not in user.screen


async def test_a_result_is_dropped_from_the_moment_that_its_dialog_closes(opened, filled):
    async with opened(filled) as user:
        await user.press("f")
        search, delivered = user.app.screen, []
        await user.press("escape")
        user.app.session.fetch(search, lambda: 1, delivered.append)
        user.app.session.fetch(search.sheet, lambda: 1 / 0, delivered.append, delivered.append)
        await user.settle()
        assert delivered == []


async def test_a_covered_search_opens_its_match_once_it_is_uncovered(opened, filled):
    async with opened(filled) as user:
        async with slow_queries(user):
            await user.pilot.press("f", *"boat3", "enter")
            await user.app.keys.waiting.join()
            await user.app.push_screen(Tables("An earlier question's answer", []))
        assert dialogs(user) == [Search, Tables]
        await user.press("escape")
        await user.sees("Bases of “boat3”")


async def test_a_form_that_was_answered_under_the_help_does_not_stay_behind(opened, filled):
    async with opened(filled) as user:
        await user.burst("colon", *"word", "enter", *"boat1", "up")
        async with slow_queries(user):
            await user.pilot.press("enter", "question_mark")
        await user.sees("Bases of “boat1”")
        await user.press("escape", "escape")
        assert dialogs(user) == []


async def test_a_finished_quick_start_leaves_a_half_typed_form_alone(opened, filled, monkeypatch):
    async with opened(filled) as user:
        finished = []
        monkeypatch.setattr(user.app.session, "perform", lambda command, settings, done: finished.append(done))
        monkeypatch.setattr("sparsekb_tui.panes.data.QUICKSTART_RUN", "greedy")
        await user.burst("1", "Q", "v", *"half")
        finished[0]([])
        await user.settle()
        assert "half" in user.screen


async def test_a_key_that_is_repeated_before_its_dialog_comes_opens_one(opened, filled):
    async with opened(filled) as user:
        async with slow_queries(user):
            await user.pilot.press("w", "w")
        assert dialogs(user) == [Tables]
        async with slow_queries(user, is_heavy=False):
            await user.pilot.press("escape", "R", "R")
        assert dialogs(user) == [Chooser]
