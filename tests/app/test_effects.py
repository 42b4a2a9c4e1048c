import re

from engine.store.items import RunItem
from engine.store.labels import StoredLabels
from tests.samples import perform


async def test_a_base_is_steered_with_keys_and_bad_settings_stay_in_the_form(opened, on_a_model):
    async with opened(on_a_model) as user:
        await user.press("3", "S")
        await user.sees("What does the model say", "Last week I")
        await user.press("down", "down")
        await user.type("99")
        await user.press("enter")
        await user.sees("has bases 0 to 9")
        await user.type("3")
        await user.press("enter")
        await user.sees("Plain", "Steered at", "Perplexity", "random")
        strength = float(re.search(r"Steered at (\S+)", user.screen)[1])
        await user.press("plus", "o")
        await user.sees(f"Steered at {-strength * 1.25:.3g} ", "Perplexity")


async def test_read_shows_the_next_words_switches_a_base_off_and_leads_to_attribution(opened, on_a_model):
    async with opened(on_a_model) as user:
        await user.burst("8", "enter")
        await user.burst(*"the boat1", "enter")
        await user.sees("Next ")
        await user.press("space", "o")
        await user.sees("Without ", "Change ", "(off) ")
        await user.press("o")
        assert "Without " not in user.screen and "(off)" not in user.screen
        await user.press("A", "enter")
        await user.sees("has a probability of", "Effect")


async def test_the_list_is_filtered_by_either_side(opened, on_a_model):
    run = on_a_model.item(RunItem, "gpt2")
    leads = StoredLabels(on_a_model, run).leads()
    StoredLabels(on_a_model, run).replace_leads(
        [each | {"leads_to": "zebra" * (each["base"] < 3) or "x"} for each in leads]
    )
    perform(on_a_model, "note", run="gpt2", base=7, note="zebra", score=False)
    async with opened(on_a_model) as user:
        await user.press("3", "slash")
        for typed, count in {"zebra": 4, "leads to zebra": 3, "Fires on zebra": 1}.items():
            await user.type(typed)
            assert f"1/{count} " in user.screen.replace(" of 10", " ")
        await user.press("enter", "enter")
        await user.sees("Base 7", "Fires on", "Leads to")
