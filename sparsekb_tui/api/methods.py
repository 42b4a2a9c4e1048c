"""A method for each operation, with the signature and help that its settings give. Editors read `signatures.pyi`."""

import os
from collections.abc import Callable, Sequence
from inspect import Parameter, Signature
from typing import Any, Literal

from engine.core.settings import Option
from engine.operations.arguments import parameter_name
from engine.operations.registry import OPERATIONS, Operation
from sparsekb_tui.api.result import Result
from sparsekb_tui.api.workspace import BaseWorkspace


class Workspace(BaseWorkspace):
    """A folder of vectors, knowledge bases and runs. Each command is a method: `kb import` is `kb_import`."""


def _annotation(option: Option) -> Any:
    if option.hints.is_path:
        # What is read may also be given as a matrix, a data frame or a list.
        kind: Any = str | os.PathLike[str] if option.hints.is_output else Any
    else:
        kind = Literal[tuple(option.hints.choices)] if option.hints.choices else option.type
        kind = Sequence[kind] | kind if option.is_list else kind
    return kind | None if option.default is None and kind is not Any else kind


def _parameter(option: Option) -> Parameter:
    kind = Parameter.POSITIONAL_OR_KEYWORD if option.hints.positional else Parameter.KEYWORD_ONLY
    default = Parameter.empty if option.is_required else option.default
    return Parameter(parameter_name(option), kind, default=default, annotation=_annotation(option))


def _method(name: str, operation: Operation) -> Callable[..., Result]:
    def method(self: Workspace, /, *arguments: Any, **keywords: Any) -> Result:
        return self._call(operation.command, arguments, keywords)

    options = sorted(operation.settings.options(), key=lambda each: (not each.hints.positional, each.hints.advanced))
    parameters = [Parameter("self", Parameter.POSITIONAL_OR_KEYWORD), *map(_parameter, options)]
    helps = (f"{parameter_name(option)}: {option.hints.help}" for option in options)
    method.__name__, method.__qualname__ = name, f"Workspace.{name}"
    method.__doc__ = "\n".join([operation.summary, "", *helps]).strip()
    method.__annotations__ = {each.name: each.annotation for each in parameters[1:]} | {"return": Result}
    method.__signature__ = Signature(parameters, return_annotation=Result)  # type: ignore[attr-defined]
    return method


for _operation in OPERATIONS.values():
    _name = _operation.command.replace(" ", "_").replace("-", "_")
    setattr(Workspace, _name, _method(_name, _operation))
