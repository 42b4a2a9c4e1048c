from tests.feature_examples import fill


async def test_explanations_stand_beside_the_labels(opened, filled):
    fill(filled)
    async with opened(filled, size=(140, 40)) as user:
        await user.burst("3")
        await user.sees("3 bases", "Explanation")
        await user.burst("/", *"vessels", "enter")
        await user.sees("1/1", "Base 3", "Imported explanation: [b]ships[/b] <i>and vessels")
        await user.burst("2")
        await user.burst("I")
        await user.sees("Neuronpedia")
