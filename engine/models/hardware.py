"""Where models run, and in which precision. Nothing here needs PyTorch.

Like the number of threads, these belong to the machine and not to a workspace, which may be opened on another.
They are kept in the environment, where jobs inherit them.
"""

import os
import re
from collections.abc import Collection

from engine.core.errors import SettingError

DEVICE_VARIABLE, PRECISION_VARIABLE = "SPARSEKB_DEVICE", "SPARSEKB_PRECISION"
AUTOMATIC, EXACT = "auto", "float32"
PRECISIONS = (AUTOMATIC, EXACT, "bfloat16", "float16")
# What rows say of themselves unless they are exact.
PRECISION_NOTES = {
    AUTOMATIC: "Products were taken in bfloat16. Set “exact” for float32.",
    **{kind: f"The model ran in {kind}. Set “exact” for float32." for kind in PRECISIONS[2:]},
}


def choose_hardware(device: str | None, precision: str | None) -> None:
    """For this process and its jobs. None leaves a choice as it is."""
    chosen = chosen_device(device), chosen_precision(precision)
    os.environ[DEVICE_VARIABLE], os.environ[PRECISION_VARIABLE] = chosen


def chosen_device(given: str | None = None) -> str:
    device = _choice(given, DEVICE_VARIABLE)
    if not re.fullmatch(rf"{AUTOMATIC}|cpu|(cuda|mps|xpu)(:(0|[1-9]\d?))?", device):
        raise SettingError.about("device", f"takes {AUTOMATIC}, cpu, cuda, cuda:N, mps or xpu, not “{device}”.")
    return device


def chosen_precision(given: str | None = None) -> str:
    if (precision := _choice(given, PRECISION_VARIABLE)) not in PRECISIONS:
        raise SettingError.about("precision", f"must be one of {', '.join(PRECISIONS)}, not “{precision}”.")
    return precision


def has_chosen_precision(notes: Collection[str]) -> bool:
    """Whether rows with these notes will do. Any will, where the choice is automatic."""
    used = next((kind for kind, note in PRECISION_NOTES.items() if note in notes), EXACT)
    return chosen_precision() in (AUTOMATIC, used)


def _choice(given: str | None, variable: str) -> str:
    return str(given or os.environ.get(variable) or AUTOMATIC).lower()
