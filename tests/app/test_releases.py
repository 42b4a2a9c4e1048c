from importlib.util import find_spec

import pytest

from engine.coding.autoencoders import catalogue


@pytest.mark.skipif(not find_spec("sae_lens"), reason="needs the extra “saelens”")
async def test_a_release_and_then_an_id_are_picked_by_keys(opened, filled, monkeypatch):
    async with opened(filled) as user:
        await user.press("2", "A", "ctrl+r")
        await user.sees("Releases that SAELens lists")
        await user.burst("/", *"mistral", "enter", "enter")
        await user.sees("blocks.16.hook_resid_pre")
        await user.press("backspace")
        await user.sees("Releases that SAELens lists")
        await user.press("enter", "down", "enter")
        await user.sees("saelens:mistral-7b-res-wg/blocks.16.hook_resid_pre")
        monkeypatch.setattr(catalogue, "find_spec", lambda _: None)
        await user.press("ctrl+r")
        await user.sees("This needs the extra “saelens”")
