async def test_a_sentence_is_read_word_by_word(opened, filled):
    async with opened(filled) as user:
        await user.burst("8")
        await user.sees("Press Enter to type a sentence")
        await user.burst("enter")
        await user.burst(*"boat1 and fruit2", "enter")
        await user.sees("[boat1] and fruit2", "Bases of “boat1”")
        await user.burst("right")
        await user.sees("boat1 [and] fruit2", "No vector for: and.")
        await user.burst("right", "enter")
        await user.sees("fruit3", "Coefficient")
        await user.burst("escape")
        await user.sees("boat1 and [fruit2]")


async def test_bases_of_occurrences_show_their_sentences(opened, in_context):
    async with opened(in_context) as user:
        await user.burst("3")
        await user.sees("Top sentences", "The ")
        await user.burst("enter")
        await user.sees("Top sentences", "base ")
