"""Everything needed to repeat a run."""

import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from engine.operations.paths.summary import COHERENCE_VERSION, SETTINGS_KEY
from engine.operations.registry import OPERATIONS
from engine.store.items import BUILT_WITH, Item, RunItem
from engine.store.workspace import Workspace


def lineage(workspace: Workspace, items: Sequence[Item]) -> list[Item]:
    """The items and all that they were made from, oldest first."""
    wanted, everything = {item.id for item in items}, workspace.everything()
    for item in reversed(everything):
        if item.id in wanted:
            wanted.update(item.inputs.values())
    return [item for item in everything if item.id in wanted]


def _command_line(command: str, values: Mapping[str, Any]) -> str:
    """With every setting spelled out, and so with no preset, which would fill in those that were automatic."""
    words = ["sparsekb-tui", *command.split()]
    for option in OPERATIONS[command].settings.options():
        value = values.get(option.name)
        if option.hints.positional:
            words += map(str, value or ()) if option.is_list else [str(value)]
        elif option.type is bool:
            words += [f"--{'' if value else 'no-'}{option.flag}"] if value not in (None, option.default) else []
        elif (text := option.text(value)) and option.name != "preset":
            words += [f"--{option.flag}", text]
    return shlex.join(words)


def commands_for(workspace: Workspace, item: Item) -> list[str]:
    """What makes the item again, under today's names, and measures its coherence if that was done."""
    names = {other.id: other.name for other in workspace.everything()}
    inputs = {role: names[other] for role, other in item.inputs.items()}
    values = {**item.settings, **inputs, "name": item.name}
    if values.get("text"):  # A build on a text names its vectors itself.
        values.pop("vectors", None)
    commands = [_command_line(item.operation, values)]
    if isinstance(item, RunItem) and item.facts.built_settings:
        built = {**values, **item.facts.built_settings, "kb": inputs.get(BUILT_WITH, inputs["kb"])}
        commands = [_command_line(item.operation, built), _command_line("relabel", {**values, "run": item.name})]
    if coherence := workspace.result(item, SETTINGS_KEY, COHERENCE_VERSION):
        commands.append(_command_line("coherence", {**coherence, "run": item.name}))
    return commands


def provenance(workspace: Workspace, items: Sequence[Item]) -> list[dict[str, Any]]:
    sources = lineage(workspace, items)
    # A build on a text makes its own vectors, and the model need not read a long one twice.
    runs = (run for run in sources if isinstance(run, RunItem) and run.settings.get("text"))
    by_builds = {(run.inputs["vectors"], run.name) for run in runs}
    return [
        {
            "kind": item.kind,
            "name": item.name,
            "operation": item.operation,
            "created": item.created,
            "commands": [] if (item.id, item.name) in by_builds else commands_for(workspace, item),
            "settings": item.settings,
            "facts": item.facts.record(),
        }
        for item in sources
    ]
