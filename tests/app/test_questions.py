from engine.store.items import VectorItem
from tests.samples import topic_words


async def ask(user, command):
    await user.burst("9", "/", *command, "enter", "enter")


async def test_a_contrast_leads_on_to_removing_its_bases(filled, opened):
    boats, fruits = (",".join(topic_words(topic)[:5]) for topic in ("boat", "fruit"))
    async with opened(filled) as user:
        await ask(user, "contrast")
        await user.burst(*boats, "enter", *fruits, "enter")
        await user.sees("that part 5 words from 5", "Significant at 5%")
        await user.burst("d")
        await user.burst("enter")
        await user.sees("Told apart")
    assert len(filled.items(VectorItem)[-1].settings["remove"]) == 2


async def test_a_diff_opens_a_match_and_a_base_is_matched_where_the_user_says(in_context, opened):
    async with opened(in_context, (160, 50)) as user:
        await ask(user, "diff")
        await user.burst("enter")
        await user.sees("Usually kept", "shared")
        await user.burst("G", "m")
        await user.sees("Top sentences")
        await user.press("m")
        await user.press("enter")
        await user.burst("G")
        matches = user.screen.partition("Best match in other runs")[2]
        assert "clusters" in matches and "greedy" not in matches


async def test_a_class_leads_to_its_base_whose_sentences_narrow_and_widen(in_context, opened):
    async with opened(in_context, (160, 50)) as user:
        await ask(user, "contrast")
        await user.burst("up", *"topic", "enter")
        await user.sees("How well “topic” is predicted")
        await user.burst("right_square_bracket", "enter")
        await user.sees("Firings by column")
        await user.burst("right_square_bracket", "enter")
        await user.sees("Top sentences with topic=")
        await user.burst("enter")
        await user.sees("Active on")
