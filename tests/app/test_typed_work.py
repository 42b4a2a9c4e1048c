"""Nothing that the user types is lost."""

import sqlite3
import threading

from textual import events

from sparsekb_tui import session
from tests.samples import perform

NOTE = "first line\r\nsecond\tline\n"


def marks(workspace, base):
    row = next(row for row in perform(workspace, "bases", run="greedy")[0].rows if row["base"] == base)
    return row["starred"], row["own_label"], row["note"]


async def test_a_label_is_edited_without_touching_the_note(opened, filled):
    async with opened(filled) as user:
        base = user.app.pane.base_at_hand()[1]["base"]
        await user.press("a")
        perform(filled, "note", run="greedy", base=base, note=NOTE)
        await user.burst(*"mine", "enter")
        assert marks(filled, base) == (False, "mine", NOTE)
        await user.sees("✎ mine")
        await user.burst("a", "end", "s", "enter")
        assert marks(filled, base) == (False, "mines", NOTE)
        await user.burst("a", "down", "end", "x")
        user.app.post_message(events.Paste("\ny\nz"))
        await user.press("enter")
        assert marks(filled, base) == (False, "mines", f"{NOTE}xy\nz")
        await user.burst("colon", *"note", "enter", str(base), "down", "left", "enter")
        assert marks(filled, base) == (True, "mines", f"{NOTE}xy\nz")


async def test_a_note_written_meanwhile_is_shown_before_it_is_replaced(opened, filled):
    async with opened(filled) as user:
        base = user.app.pane.base_at_hand()[1]["base"]
        await user.burst("a", "down", *"ours")
        perform(filled, "note", run="greedy", base=base, note="theirs")
        await user.press("enter")
        await user.sees("changed meanwhile", "theirs")
        assert marks(filled, base)[2] == "theirs"
        await user.press("enter")
        assert marks(filled, base)[2] == "ours"


async def test_quitting_behind_a_slow_query_keeps_a_star(opened, filled):
    release = threading.Event()
    try:
        async with opened(filled) as user:
            base = user.app.pane.base_at_hand()[1]["base"]
            user.app.session.fetch(user.app, release.wait, lambda _: None, is_heavy=True)
            await user.pilot.press("asterisk", "asterisk", "asterisk", "q")
        assert marks(filled, base)[0]
    finally:
        release.set()


async def test_polling_outlasts_a_database_error(opened, filled, monkeypatch):
    monkeypatch.setattr(session, "IDLE_POLL_SECONDS", 0.05)

    def locked():
        raise sqlite3.OperationalError("database is locked")

    async with opened(filled) as user:
        with monkeypatch.context() as fault:
            fault.setattr(user.app.session.job_queue, "all", locked)
            await user.sees("database is locked")
        perform(filled, "rename", kind="run", name="greedy", new_name="later")
        await user.sees("Run later")
