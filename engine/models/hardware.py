"""Where models run, and in which precision. Nothing here needs PyTorch.

Like the number of threads, these belong to the machine and not to a workspace, which may be opened on another.
They are kept in the environment, where jobs inherit them.
"""

import os
import re

from engine.core.errors import SettingError

DEVICE_VARIABLE, PRECISION_VARIABLE = "SPARSEKB_DEVICE", "SPARSEKB_PRECISION"
AUTOMATIC, EXACT = "auto", "float32"
PRECISIONS = (AUTOMATIC, EXACT, "bfloat16", "float16")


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


def _choice(given: str | None, variable: str) -> str:
    return str(given or os.environ.get(variable) or AUTOMATIC).lower()
