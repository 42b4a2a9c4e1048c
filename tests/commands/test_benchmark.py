"""The benchmark of the commands keeps up with them."""

from benchmarks.commands import ON_TEXTS, ON_WORDS, command_of, settings_of
from engine.operations.registry import OPERATIONS


def test_every_command_is_timed_with_settings_that_it_takes():
    lines = list(filter(None, (ON_WORDS + ON_TEXTS).split("\n")))
    assert set(OPERATIONS) - set(map(command_of, lines)) == {"paper-data"}
    assert all(isinstance(settings_of(line), OPERATIONS[command_of(line)].settings) for line in lines)
