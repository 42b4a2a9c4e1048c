"""Failures that a user can understand and act on."""

from typing import Any, Self


class UserError(Exception):
    """A failure with a short title and a message that names the cause and what to do."""

    exit_code = 1

    def __init__(self, title: str, message: str, *, blames: str = "") -> None:
        super().__init__(f"{title}: {message}")
        self.title = title
        self.message = message
        # The flag of the setting at fault, to which a form goes.
        self.blames = blames
        # Where an unexpected error arose, which may have been in another process.
        self.traceback = ""

    def __reduce__(self) -> tuple[Any, ...]:
        """So that it can come back from a user's own pool of processes."""
        return type(self), (self.title, self.message), self.__dict__

    def record(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("title", "message", "exit_code", "traceback", "blames")}

    @staticmethod
    def from_record(record: dict[str, Any]) -> "UserError":
        """The error of the class that has the record's exit code."""
        classes = (SettingError, InputError, NotFoundError, ConflictError, CancelledError)
        kind = next((each for each in classes if each.exit_code == record["exit_code"]), UserError)
        error = kind(record["title"], record["message"])
        error.traceback, error.blames = record.get("traceback", ""), record.get("blames", "")
        return error


class SettingError(UserError):
    """A setting is missing, out of range or at odds with another."""

    exit_code = 2

    @classmethod
    def about(cls, flag: str, complaint: str, title: str = "Bad setting") -> Self:
        """An error that blames one setting. Its message is the quoted flag and then the complaint."""
        return cls(title, f"“{flag}” {complaint}", blames=flag)


class InputError(UserError):
    """A file or data set cannot be used."""

    exit_code = 3


class NotFoundError(UserError):
    """A named file, item or word does not exist."""

    exit_code = 4


class ConflictError(UserError):
    """Going on would overwrite or orphan something."""

    exit_code = 5


class CancelledError(UserError):
    """The user stopped the work."""

    exit_code = 130

    def __init__(self, title: str = "Cancelled", message: str = "Stopped at your request.") -> None:
        super().__init__(title, message)
