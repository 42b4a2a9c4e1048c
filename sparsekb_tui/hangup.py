"""Ending the process when its terminal has gone.

Under `su -c` no SIGHUP comes. Textual then reads the end of its input for ever, and its event loop blocks on output
that nobody takes. So a thread watches, and ends the process without the loop's help.
"""

import os
import signal
import threading
import time
from collections.abc import Callable

# What a shell reports of a process that SIGHUP ended.
HANGUP_EXIT_CODE = 129
_POLL_SECONDS = 0.5


def end_with_terminal(save: Callable[[], object]) -> None:
    """From now on, a hangup calls `save` in another thread and then ends the process."""
    signals: list[int] = []

    def watch() -> None:
        while os.isatty(0) and not signals:
            time.sleep(_POLL_SECONDS)
        try:
            save()
        finally:
            os._exit(HANGUP_EXIT_CODE)

    if hasattr(signal, "SIGHUP"):
        signal.signal(signal.SIGHUP, lambda number, _: signals.append(number))
    threading.Thread(target=watch, name="hangup", daemon=True).start()
