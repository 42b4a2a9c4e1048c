"""The Find dialog, by meaning and by examples."""

from sparsekb_tui.dialogs.search import Search


async def test_find_follows_a_description_and_examples(opened, filled, monkeypatch):
    monkeypatch.setattr("sparsekb_tui.dialogs.search.TYPING_PAUSE", 0)
    async with opened(filled) as user:
        await user.press("f")
        await user.sees("Or give examples")
        await user.type("any boats")
        await user.sees("Why", "“boat”")
        await user.type("like: [b]x")
        await user.sees("has no vector for any word of “[b]x”")
        assert isinstance(user.app.screen, Search)
        await user.type("like: boat1 *fruit1*")
        await user.sees("active at ", ": “fruit1”")
        await user.press("enter")
        await user.sees("✓ IsA fruit")
