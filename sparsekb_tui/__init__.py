"""See what the dimensions of an embedding mean. From Python, start with `Workspace`."""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from engine.core.errors import ConflictError, InputError, NotFoundError, SettingError, UserError
    from sparsekb_tui.api.result import Result
    from sparsekb_tui.api.signatures import Workspace

__all__ = ["ConflictError", "InputError", "NotFoundError", "Result", "SettingError", "UserError", "Workspace"]

_HOMES = {"Workspace": "sparsekb_tui.api.methods", "Result": "sparsekb_tui.api.result"}


def check_packages() -> None:
    """Our `engine` and `db` have names that a user's own files may have too."""
    for name in ("engine", "db"):
        spec = find_spec(name)
        if spec and spec.origin and Path(spec.origin).resolve().parent != Path(__file__).resolve().parents[1] / name:
            raise ImportError(
                f"Your own module “{name}” ({spec.origin}) is in the way: sparsekb-tui has a package of that name. "
                "Rename yours, or work from another folder, and then start Python again."
            )


def __getattr__(name: str) -> Any:
    """The API loads on first use, so that the command starts without it."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    check_packages()
    return getattr(import_module(_HOMES.get(name, "engine.core.errors")), name)


def __dir__() -> list[str]:
    return __all__
