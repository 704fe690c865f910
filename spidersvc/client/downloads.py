"""Getting a job's files onto the disk, whole and checked."""

import hashlib
import os
import re
from pathlib import Path
from typing import Any

from spidersvc.client.connection import ServiceConnection
from spidersvc.client.errors import ServiceError
from spidersvc.protocol.errors import BadInput
from spidersvc.protocol.jobs import ResultFile
from spidersvc.protocol.summary import RESULT_FILES

# Names from the server become paths here.
SAFE_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]*")
JOURNAL = "journal.sqlite"
CHUNK = 64 * 1024


def _matches(path: Path, file: ResultFile) -> bool:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest() == file["sha256"]


def foreign_file(folder: Path, files: list[ResultFile]) -> str | None:
    """The name of something in the folder that belongs to another job than the one with `files`."""
    expected = {file["name"]: file for file in files}
    if not all(map(SAFE_NAME.fullmatch, expected)):
        raise ServiceError("the service names a file with what is not a plain name")
    for name in dict.fromkeys([*RESULT_FILES, JOURNAL, *expected]):
        path = folder / name
        if path.exists() and not (name in expected and _matches(path, expected[name])):
            return name
    return None


def prepare(folder: Path, files: list[ResultFile]) -> None:
    if name := foreign_file(folder, files):
        raise BadInput(f"out: {folder} already holds {name}; name another folder", "out")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BadInput(f"out: cannot make the folder {folder}: {error.strerror}", "out") from None


def download(connection: ServiceConnection, url: str, file: ResultFile, folder: Path) -> None:
    target, part = folder / file["name"], folder / f".{file['name']}.part"
    if target.exists():
        return
    # The first attempt may have built on the remains of some other download.
    for _ in range(2):
        connection.persist(lambda: _fill(connection, url, file, part))
        if _matches(part, file):
            part.replace(target)
            return
        part.unlink()
    raise ServiceError(f"{file['name']} arrived damaged; the server keeps its copy")


def _fill(connection: ServiceConnection, url: str, file: ResultFile, part: Path) -> None:
    with part.open("ab") as stream:
        if stream.tell() < file["size"]:
            headers = {"Range": f"bytes={stream.tell()}-"} if stream.tell() else {}
            with connection.send("GET", url, headers=headers, stream=True) as reply:
                if reply.status_code != 206:
                    stream.truncate(0)
                for chunk in reply.iter_content(CHUNK):
                    stream.write(chunk)
        stream.flush()
        os.fsync(stream.fileno())


def save(connection: ServiceConnection, url: str, target: Path, /, **query: Any) -> Path:
    """Get a file that the service makes on request, in place of any that is there."""
    part = target.with_name(f".{target.name}.part")

    def attempt() -> None:
        with connection.send("GET", url, params=query, stream=True) as reply:
            target.parent.mkdir(parents=True, exist_ok=True)
            with part.open("wb") as stream:
                stream.writelines(reply.iter_content(CHUNK))

    connection.persist(attempt)
    return part.replace(target)


def make_durable(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
