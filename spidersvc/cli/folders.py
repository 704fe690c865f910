"""The folder that `compare` and `trend` write to."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from spidersvc.protocol.errors import BadInput


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    """Makes the folder. A failure to write there is BadInput, which points to --out."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        cause = f"cannot write to {folder}: {error.strerror}; name another folder with --out"
        raise BadInput(cause, "out") from None
