"""Writes the stub that shows editors and type checkers the Python API's methods. Run it after changing any settings."""

import inspect
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from sparsekb_tui.api import methods

STUB = Path(methods.__file__).with_name("signatures.pyi")
HEADER = """\
# Made by scripts/make_api_stub.py. Do not edit.
from collections.abc import Sequence
from os import PathLike
from typing import Any, Literal

from sparsekb_tui.api.result import Result
from sparsekb_tui.api.workspace import BaseWorkspace

class Workspace(BaseWorkspace):
"""


class Spelled(str):
    """Shown in a signature without quotes."""

    __repr__ = str.__str__


def spell(kind: Any) -> str:
    """A type as it is written, which Python's own text gives differently in each version."""
    origin, parts = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return " | ".join(map(spell, parts))
    if origin:
        return f"{'Literal' if origin is Literal else origin.__name__}[{', '.join(map(spell, parts))}]"
    return repr(kind) if isinstance(kind, str) else "None" if kind is NoneType else str(kind.__name__)


def declaration(name: str, method: Any) -> str:
    self, *others = inspect.signature(method).parameters.values()
    parameters = [self, *(each.replace(annotation=Spelled(spell(each.annotation))) for each in others)]
    return f'    def {name}{inspect.Signature(parameters)} -> Result:\n        """{method.__doc__.splitlines()[0]}"""\n'


def stub() -> str:
    return HEADER + "".join(declaration(*each) for each in vars(methods.Workspace).items() if each[0][0] != "_")


if __name__ == "__main__":
    STUB.write_text(stub(), encoding="utf-8")
