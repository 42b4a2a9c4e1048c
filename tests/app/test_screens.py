"""What holds on every screen."""

import pytest
from rich.cells import cell_len

from engine.core.errors import SettingError, UserError
from engine.operations.registry import OPERATIONS
from sparsekb_tui.panes.layout import PANES


@pytest.mark.parametrize("size", [(80, 24), (200, 60)])
async def test_every_empty_pane_names_a_key(opened, workspace, size):
    async with opened(workspace, size) as user:
        for number in sorted(int(entry.key) for entry in PANES.values()):
            await user.press(str(number))
            assert "press " in user.screen.lower()
            await user.press(*"jlsefrR", "enter" if 1 < number < 8 else "j", "escape", "question_mark")
            await user.sees("Keys", "Everywhere" if size[1] > 50 else "")
            await user.press("escape")


@pytest.mark.parametrize("no_colour", [False, True])
async def test_awkward_words_stay_text_at_any_size(opened, filled, monkeypatch, no_colour):
    if no_colour:
        monkeypatch.setenv("NO_COLOR", "1")
    async with opened(filled, (200, 60)) as user:
        await user.press("slash", *"animal", "enter", "enter")
        await user.sees("[/b]", "=1+1", "<script>", "a_b%", "␛[31mred", "漢字", "שלום")
        for width, height in ((20, 6), (80, 24), (140, 30)):
            await user.pilot.resize_terminal(width, height)
            for number in "1235674":
                await user.press(number)
                assert {cell_len(line) for line in user.screen.splitlines()} == {width}
                assert "\x1b" not in user.screen
        await user.press("f", *"[/b]", "enter")
        await user.sees("Bases of")


async def test_the_palette_opens_a_form_for_every_command(opened, filled):
    async with opened(filled) as user:
        await user.press("colon", *"concept")
        await user.sees("Show the bases that carry")
        await user.press("enter")
        await user.sees("A term of the run's")
        await user.press("up", "left", "down", *"game", "enter")
        await user.sees("Bases that carry “game”")
        await user.press("enter")
        await user.sees("Run clusters", "✓ IsA game")
        for name, operation in OPERATIONS.items():
            if operation.settings.options():
                await user.burst("colon", *name, "enter")
                assert user.app.screen.settings is operation.settings
                await user.press("escape")


async def test_keys_that_arrive_together_reach_the_field_that_the_first_opens(opened, filled):
    async with opened(filled) as user:
        await user.burst(*"/quit1")
        await user.sees("quit1", "Nothing matches")
        await user.burst("escape", *"aq2x", "enter")
        await user.sees("✎ q2x")
        await user.burst(*"fboat3", "enter")
        await user.sees("Bases of “boat3”")
        await user.burst(*"5nboat1", "enter", *"boat7", "enter")
        await user.sees("boat1 → boat7")


async def test_switching_panes_never_changes_the_run(opened, filled):
    async with opened(filled) as user:
        await user.press("f", *"boat3", "enter", "3", "R", "k", "enter", "4")
        await user.sees("Run clusters", "Bases of “boat3”")


async def test_a_form_goes_to_the_field_that_an_error_blames(opened, filled):
    async with opened(filled) as user:
        await user.press("2", "n")
        form = user.app.screen
        await user.sees("automatic")
        form.complain(UserError.from_record(SettingError("Any title", "Any words.", blames="lambda").record()))
        assert form.fields.current is form.entries["penalty"]
        await user.press(*"abc", "up", "enter")
        await user.sees("“lambda” takes a number")
        assert form.fields.current is form.entries["penalty"]


async def test_a_mistyped_path_keeps_the_form_open_and_tab_completes(opened, filled, tmp_path):
    (tmp_path / "my vectors.txt").write_text("a 1 2\nb 3\n")
    async with opened(filled) as user:
        await user.press("1", "v", *"my vec", "enter")
        await user.sees("No such file")
        await user.press("tab", "enter")
        await user.sees("my vectors.txt", "What to call", "✗")
        await user.press("escape")
        await user.sees("failed")
        await user.press("v")
        await user.sees("my vectors.txt", "What to call")
