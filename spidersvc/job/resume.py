"""The command line, without its secrets: to resume a job with, and for the process list."""

import re
import shlex
import sys
from collections.abc import Iterable, Iterator

from spidersvc.protocol.text import printable

_CREDENTIALS = re.compile(r"(^|//|[\s=])[^/?#\s=]*:[^/?#\s]*@|(//)[^/?#\s]*@")
_SECRET = re.compile(
    r"(--|-a|-s|--set=)?(header|cookies|login[-_]password|DEFAULT_REQUEST_HEADERS|HTTPAUTH_PASS)="
)


def resume_command(words: Iterable[str]) -> str:
    """One line for a shell. Secrets are not shown, so the user has to put them back."""
    return " ".join(map(_quoted, _without_secrets(words)))


def hide_secrets_from_process_list() -> None:
    if (shown := list(_without_secrets(sys.orig_argv))) != sys.orig_argv:
        from setproctitle import setproctitle

        setproctitle(printable(" ".join(shown)))


def _without_secrets(words: Iterable[str]) -> Iterator[str]:
    before = ""
    for word in words:
        if before in ("--header", "--cookies", "--login-password"):
            yield "SECRET"
        elif named := _SECRET.match(word):
            yield f"{named[0]}SECRET"
        else:
            yield _CREDENTIALS.sub(r"\1\2USER:PASSWORD@", word)
        before = word


def _quoted(word: str) -> str:
    if printable(word) == word:
        return shlex.quote(word)
    escaped = "".join(
        char if char.isprintable() and char not in "\\'" else _bytes_of(char) for char in word
    )
    return f"$'{escaped}'"


def _bytes_of(char: str) -> str:
    return "".join(f"\\x{byte:02x}" for byte in char.encode(errors="surrogateescape"))
