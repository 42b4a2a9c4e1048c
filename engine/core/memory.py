"""Telling a lack of memory from other failures."""

import re

# PyTorch raises RuntimeError, in other words for each device. safetensors passes on those of the system.
_OUT_OF_MEMORY = re.compile(r"out of memory|not enough memory|can('t|not) allocate memory|bad_alloc|alloc_failed", re.I)


def is_out_of_memory(error: BaseException) -> bool:
    return isinstance(error, MemoryError) or bool(_OUT_OF_MEMORY.search(str(error)))
