"""The tree of commands, made from the engine's operations."""

from functools import partial
from typing import Any

import click

from engine.operations.registry import OPERATIONS, SECTIONS
from sparsekb_tui.commands.parameters import common_options, output_options, parameter_for

EXIT_CODES = (
    "Exit codes: 0 done, 1 failed, 2 bad usage, 3 bad input, 4 not found, 5 would overwrite or orphan, 130 cancelled."
)

_TYPED = click.core.ParameterSource.COMMANDLINE


class Commands(click.Group):
    """Builds a command only when it is asked for."""

    def __init__(self, prefix: str = "", **options: Any) -> None:
        super().__init__(**options)
        self.prefix = prefix

    def list_commands(self, ctx: click.Context) -> list[str]:
        names = (command.removeprefix(self.prefix) for command in OPERATIONS if command.startswith(self.prefix))
        return list(dict.fromkeys(name.split()[0] for name in names))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command = self.prefix + cmd_name
        return _command(command) if command in OPERATIONS else Commands(f"{command} ", name=cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in SECTIONS.items():
            if rows := [
                (name.ljust(14), OPERATIONS[name].summary) for name in commands if name.startswith(self.prefix)
            ]:
                with formatter.section(title):
                    formatter.write_dl(rows)


def _command(name: str) -> click.Command:
    operation = OPERATIONS[name]
    options = operation.settings.options()
    own = [parameter_for(option) for option in sorted(options, key=lambda option: option.hints.advanced)]
    arguments = [f"{option.name.upper()}  {option.hints.help}" for option in options if option.hints.positional]
    shared = [each for each in (*output_options(), *common_options()) if each.name not in {o.name for o in options}]
    return click.Command(
        name.split()[-1],
        params=[*own, *shared],
        callback=partial(_invoke, name),
        help="\n\n".join([operation.summary, *arguments]),
        epilog=f"\b\nExample:\n  sparsekb-tui {name} {operation.example}".rstrip(),
    )


def _invoke(command: str | None, /, **values: Any) -> None:
    context = click.get_current_context()
    if command is None and context.invoked_subcommand:
        return
    given = {name: value for name, value in values.items() if context.get_parameter_source(name) is _TYPED}
    before_the_command = {name: value for name, value in context.find_root().params.items() if value is not None}
    from sparsekb_tui.commands.running import execute

    context.exit(execute(command, {**before_the_command, **given}))


root = Commands(
    params=common_options(),
    callback=partial(_invoke, None),
    invoke_without_command=True,
    help="See what the dimensions of a word embedding mean. With no command, opens the app.",
    epilog=EXIT_CODES,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
click.version_option(package_name="sparsekb-tui", message="%(prog)s %(version)s")(root)
