from tests.feature_examples import fill


async def test_explanations_stand_beside_the_labels(opened, filled):
    fill(filled)
    async with opened(filled, size=(140, 40)) as user:
        await user.burst("3")
        await user.sees("3 bases", "Explanation")
        await user.burst("/", *"vessels", "enter")
        await user.sees("Base 3:", "Imported explanation: [b]ships[/b] <i>and vessels")
        print(user.screen)
        await user.burst("2", "I")
        await user.sees("The model whose tokens" if 0 else "examples")
        print(user.screen)
