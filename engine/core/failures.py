"""Any exception as a message that names its cause."""

import errno
from traceback import format_exception

from db.connection import DatabaseError
from engine.core.errors import NotFoundError, UserError
from engine.core.memory import is_out_of_memory

WORKSPACE_FAULTS = (OSError, DatabaseError)


def explain(error: BaseException) -> UserError:
    if isinstance(error, UserError):
        return error
    failure = _cause_of(error)
    failure.traceback = "".join(format_exception(error))
    return failure


def _cause_of(error: BaseException) -> UserError:
    code = getattr(error, "errno", None)
    # A library that cannot be mapped says nothing of memory itself.
    is_unmapped = "failed to map segment" in f"{error} {error.__context__}"
    if is_out_of_memory(error) or code == errno.ENOMEM or is_unmapped:
        advice = "Close other programs, raise any limit set by “ulimit -v”, or use fewer words, dimensions or bases."
        return UserError("Out of memory", advice)
    if code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) or getattr(error, "sqlite_errorname", "") == "SQLITE_FULL":
        return UserError(
            "Out of disk space", "Free some space, or choose a workspace on a larger disk with --workspace."
        )
    if isinstance(error, ModuleNotFoundError) and error.name == "gensim":
        advice = "Install sparsekb-tui under Python 3.11 to 3.13, as with “pipx install --python python3.13”."
        return UserError("This needs gensim", f"gensim does not run on this version of Python. {advice}")
    if isinstance(error, FileNotFoundError):
        return NotFoundError("No such file", f"{error.filename} does not exist.")
    if isinstance(error, OSError):
        return UserError("Cannot read or write a file", f"{error}. Check its permissions and the free disk space.")
    if isinstance(error, DatabaseError):
        advice = "Check the free disk space. If the file is damaged, restore it or import its data again."
        return UserError("Cannot use a database of the workspace", f"SQLite says: {error}. {advice}")
    advice = "This is a fault in sparsekb-tui. With --traceback, a command shows where it arose."
    return UserError("Unexpected error", f"{type(error).__name__}: {error}. {advice}")
