"""Telling a lack of memory from other failures, and giving back what is no longer used."""

import ctypes
import platform
import re

# PyTorch raises RuntimeError, in other words for each device. safetensors passes on those of the system.
_OUT_OF_MEMORY = re.compile(r"out of memory|not enough memory|can('t|not) allocate memory|bad_alloc|alloc_failed", re.I)


def is_out_of_memory(error: BaseException) -> bool:
    return isinstance(error, MemoryError) or bool(_OUT_OF_MEMORY.search(str(error)))


def give_back_memory() -> None:
    """glibc keeps freed memory that lies between used blocks, which after many small arrays can be a gigabyte."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
