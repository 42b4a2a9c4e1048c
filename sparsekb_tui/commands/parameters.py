"""Settings as flags. Values stay text here; the settings convert and check them."""

from typing import Any

import click

from engine.core.settings import Option, Settings
from engine.core.threads import THREADS_VARIABLE
from engine.files.table_formats import FORMATS
from engine.models.hardware import PRECISIONS

_METAVARS = {int: "N", float: "X", str: "TEXT"}


def parameter_for(option: Option) -> click.Parameter:
    hints = option.hints
    if hints.positional:
        return click.Argument([option.name], nargs=-1 if option.is_list else 1, required=option.is_required)
    if option.type is bool:
        flags = f"--{option.flag}" if option.default is False else f"--{option.flag}/--no-{option.flag}"
        return click.Option([option.name, flags], is_flag=True, default=None, help=hints.help)
    metavar = "|".join(hints.choices) or ("FILE" if hints.is_path else "NAME" if hints.item else _METAVARS[option.type])
    default = option.text(option.default)
    return click.Option(
        [option.name, f"--{option.flag}"],
        metavar=metavar + (f"{hints.separator}…" if option.is_list else ""),
        multiple=option.is_list,
        required=option.is_required,
        help=hints.help + (f"  [default: {default}]" if default else ""),
    )


def settings_from_flags(kind: type[Settings], given: dict[str, Any]) -> Settings:
    """Lists are typed with commas, but arguments given one by one may hold them, as 1,000 does."""
    lists = {
        option.name: option.hints.separator.join(given[option.name])
        for option in kind.options()
        if option.is_list and option.name in given and (len(given[option.name]) == 1 or not option.hints.positional)
    }
    return kind.from_values(given | lists)


def output_options() -> list[click.Parameter]:
    return [
        click.Option(["--table"], metavar="KEY", help="Print this table of the result, not the main one."),
        click.Option(["--format"], type=click.Choice(list(FORMATS), case_sensitive=False), help="How to write it."),
        click.Option(
            ["--output"],
            metavar="FILE",
            help="Write the table as .csv, .tsv, .json, .md or .tex, or its plot as .pdf, .svg or .png.",
        ),
        click.Option(["--overwrite"], is_flag=True, default=None, help="Replace that file if it is already there."),
    ]


def common_options() -> list[click.Parameter]:
    return [
        click.Option(["--json"], is_flag=True, default=None, help="Print the main table as a list of objects."),
        click.Option(["--workspace"], metavar="DIR", help="Else $SPARSEKB_WORKSPACE, else your data folder."),
        click.Option(
            ["--threads"],
            type=click.IntRange(1),
            metavar="N",
            envvar=THREADS_VARIABLE,
            help="Use at most this many CPUs.",
        ),
        click.Option(["--device"], metavar="NAME", help="Run models on cpu, cuda, cuda:1 or mps. Else on any GPU."),
        click.Option(["--precision"], metavar="|".join(PRECISIONS), help="Run models with numbers of this type."),
        click.Option(["--traceback"], is_flag=True, default=None, help="Show where an unexpected error arose."),
    ]
