"""Refusals and exit codes."""

from enum import IntEnum


class ExitCode(IntEnum):
    DONE = 0
    FAILED = 1
    BAD_INPUT = 2
    INCOMPLETE = 3
    FAIL_ON = 4


class BadInput(ValueError):
    """Input that is refused. The message is one line that names the cause."""

    def __init__(self, message: str, argument: str | None = None) -> None:
        super().__init__(message)
        self.argument = argument
