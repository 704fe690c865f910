"""Writing a file so that readers see the old one or the whole new one."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        with draft.open("wb", buffering=1 << 17) as file:
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def scratch_folder(folder: Path) -> TemporaryDirectory[str]:
    """Beside the results, so that it is as private as they are and is deleted with them."""
    return TemporaryDirectory(dir=folder, prefix=".", suffix=f".{os.getpid()}.part")


def remove_drafts(folder: Path) -> None:
    """Clear what a writer left when it was killed."""
    for draft in folder.glob(".*.[0-9]*.part"):
        if draft.is_dir():
            shutil.rmtree(draft, ignore_errors=True)
        else:
            draft.unlink(missing_ok=True)
