from tests.samples import perform

LONG_RULE = "“fruit1, fruit2, fruit3, fruit4, fruit5, fruit6, fruit7, fruit8, fruit9”; weakly “[/b]” after “lastword”"


def fruit_base(workspace):
    return next(row for row in perform(workspace, "bases", run="senses")[0].rows if "fruit" in row["concepts"])


async def test_a_rule_is_edited_tried_and_saved(opened, in_context):
    base = fruit_base(in_context)["base"]
    in_context.connection.execute("UPDATE bases SET rule = ?1, label = ?1 WHERE base = ?2", (LONG_RULE, base))
    perform(in_context, "note", run="senses", base=base, label="my favourite")
    async with opened(in_context) as user:
        await user.burst("3", "/", *"lastword", "enter")
        await user.sees("Score", "1/1", "“lastword”", "Yours     my favourite", "holds from strength")
        await user.burst("E")
        await user.sees("in place of “my favourite”", '"lastword"', "typed", "fitted", "it misses", "it is wrong")
        await user.burst(*'; "boat1')
        await user.sees("has no partner", "Such as:")
        await user.burst('"')
        await user.sees("“boat1”", "it is wrong")
        await user.burst("enter")
        await user.sees("Your rule scores")
        await user.burst("enter")
        await user.sees("Your rule scores", "Top sentences")
        await user.burst(*["right_square_bracket"] * 4)
        await user.sees("Where your rule is wrong")
    assert fruit_base(in_context)["own_label"] == LONG_RULE.replace("“", '"').replace("”", '"') + '; "boat1"'


async def test_read_folds_away_the_labels_that_do_not_fit(opened, in_context):
    in_context.connection.execute(
        "UPDATE bases SET label = 'its ' || json_extract(concepts, '$[0]') WHERE concepts != '[]'"
    )
    in_context.connection.execute("UPDATE bases SET holds_from = iif(label = 'its fruit', 99, 0)")
    async with opened(in_context, (160, 30)) as user:
        await user.burst("8", "enter", *"boat1 fruit2", "enter")
        await user.sees("1 label fits here, carrying", "its boat")
        await user.burst("right")
        await user.sees("No label fits here. Space shows 1 other base.")
        assert "its fruit" not in user.screen
        await user.burst("space")
        await user.sees("Space hides", "its fruit", "Fits")


async def test_matches_stand_beside_their_rules(opened, in_context, tmp_path):
    (tmp_path / "a.txt").write_text("a fruit2\n")
    async with opened(in_context) as user:
        await user.burst("colon", *"match", "enter")
        await user.burst("down", *"a.txt", "enter")
        await user.sees("Where the rules match", "fruit2", fruit_base(in_context)["rule"])
