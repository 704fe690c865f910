"""What the commands for a service say to the user, and ask."""

import functools
import os
import sys
from collections.abc import Callable
from typing import ParamSpec

from spidersvc.protocol.errors import BadInput, ExitCode
from spidersvc.protocol.logins import PASSWORD_VARIABLE
from spidersvc.protocol.text import printable

P = ParamSpec("P")


def say_outage(cause: str) -> None:
    say(f"spidersvc: {cause}; trying again")


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


def ask_secret(prompt: str) -> str:
    from getpass import getpass

    return getpass(prompt) if sys.stdin.isatty() else sys.stdin.readline().strip()


def login_password(user: str | None, given: str | None = None) -> str | None:
    """For a job that logs in as `user`. The programs that it starts do not inherit it."""
    found = os.environ.pop(PASSWORD_VARIABLE, None)
    return given or (user and (found or ask_secret(f"The password of {printable(user)}: "))) or None


def reporting(command: Callable[P, int]) -> Callable[P, int]:
    """Turns what goes wrong with a service into one line and an exit code."""

    @functools.wraps(command)
    def run(*arguments: P.args, **more: P.kwargs) -> int:
        from spidersvc.client import ServiceError

        try:
            return command(*arguments, **more)
        except ServiceError as error:
            if error.argument == "invite":
                raise BadInput(f"{error}; run `spidersvc login SERVER --invite CODE`") from None
            if error.code == 401:
                hint = (
                    "the admin's password is in SPIDERSVC_ADMIN_PASSWORD or the service's data "
                    "folder, and a client can check its own with `spidersvc login`"
                )
                raise BadInput(f"the service does not accept your login; {hint}") from None
            if error.code in (400, 403, 404, 409, 413):
                raise BadInput(str(error)) from None
            say(f"spidersvc: {error}")
        except BrokenPipeError:
            raise
        except OSError as error:
            say(f"spidersvc: cannot write {error.filename or 'a file'}: {error.strerror}")
        return ExitCode.FAILED

    return run
