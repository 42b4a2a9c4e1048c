"""Writes the stub that shows editors and type checkers the Python API's methods. Run it after changing any settings."""

import inspect
import re
from pathlib import Path

from sparsekb_tui.api import methods

STUB = Path(methods.__file__).with_name("signatures.pyi")
HEADER = """\
# Made by scripts/make_api_stub.py. Do not edit.
import os
from collections.abc import Sequence
from typing import Any, Literal, Optional, Union

from sparsekb_tui.api.result import Result
from sparsekb_tui.api.workspace import BaseWorkspace

class Workspace(BaseWorkspace):
"""


def stub() -> str:
    made = {name: method for name, method in vars(methods.Workspace).items() if not name.startswith("_")}
    lines = [
        f'    def {name}{inspect.signature(method)}:\n        """{method.__doc__.splitlines()[0]}"""\n'
        for name, method in made.items()
    ]
    return HEADER + re.sub(r"collections\.abc\.|typing\.|sparsekb_tui\.api\.result\.", "", "".join(lines)).replace(
        "NoneType", "None"
    )


if __name__ == "__main__":
    STUB.write_text(stub(), encoding="utf-8")
