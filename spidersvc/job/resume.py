"""The command that resumes a job."""

import re
import shlex
from collections.abc import Iterable

from spidersvc.protocol.text import printable

_CREDENTIALS = re.compile(r"(^|//|[\s=])[^/?#\s=]*:[^/?#\s]*@|(//)[^/?#\s]*@")


def resume_command(words: Iterable[str]) -> str:
    """One line for a shell. Credentials are not shown, so the user has to put them back."""
    return " ".join(_quoted(_CREDENTIALS.sub(r"\1\2USER:PASSWORD@", word)) for word in words)


def _quoted(word: str) -> str:
    if printable(word) == word:
        return shlex.quote(word)
    escaped = "".join(
        char if char.isprintable() and char not in "\\'" else _bytes_of(char) for char in word
    )
    return f"$'{escaped}'"


def _bytes_of(char: str) -> str:
    return "".join(f"\\x{byte:02x}" for byte in char.encode(errors="surrogateescape"))
