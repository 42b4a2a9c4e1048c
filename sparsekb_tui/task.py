"""An operation that the app has started, whether in a thread or as jobs."""

from engine.core.errors import CancelledError
from engine.core.progress import Progress


class Task(Progress):
    """Cancelling a worker does not stop its thread, so work in a thread checks a flag as it advances."""

    def __init__(self) -> None:
        super().__init__()
        # None for work in a thread.
        self.job_ids: list[int] | None = None
        self.is_over = self.is_cancelled = False

    def advance(self, amount: float = 1) -> None:
        if self.is_cancelled:
            raise CancelledError
        super().advance(amount)
