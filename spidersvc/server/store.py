"""The data folder and its SQLite store.

The store is read once, at the start, and then written by one thread, so the reactor never waits
for the disk. It holds no URL or keyword: those live in files, which can really be deleted.
"""

import asyncio
import contextlib
import fcntl
import json
import os
import shutil
import sqlite3
import uuid
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from spidersvc.execution.disk import write_durably
from spidersvc.protocol.errors import BadInput
from spidersvc.server import migrations

FORMAT_VERSION = 3
DATABASE = "service.sqlite"
FOLDERS = ("jobs", "series", "eggs", "webhooks", "tmp")


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._writer = ThreadPoolExecutor(1, thread_name_prefix="store")
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._lock()
            self._database = self._open()
            shutil.rmtree(folder / "tmp", ignore_errors=True)
            for name in FOLDERS:
                (folder / name).mkdir(exist_ok=True)
        except (OSError, sqlite3.Error) as error:
            cause = getattr(error, "strerror", None) or error
            raise BadInput(f"cannot use the data folder {folder}: {cause}") from None

    def _lock(self) -> None:
        try:
            fcntl.flock(os.open(self.folder, os.O_RDONLY), fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise BadInput(f"another service is using {self.folder}") from None

    def _open(self) -> sqlite3.Connection:
        path = self.folder / DATABASE
        if not path.exists() and (taken := [n for n in FOLDERS if (self.folder / n).exists()]):
            # We delete whatever we do not know in those.
            raise BadInput(f"{self.folder} has {taken[0]}/ but no {DATABASE}; use another folder")
        database = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        version = database.execute("PRAGMA user_version").fetchone()[0]
        if version not in range(FORMAT_VERSION + 1):
            raise BadInput(
                f"{path} has format version {version}, and this spidersvc reads {FORMAT_VERSION}"
            )
        database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;")
        if not version:
            database.executescript(f"""
                BEGIN;
                CREATE TABLE records (kind TEXT, key TEXT, data TEXT, PRIMARY KEY (kind, key));
                PRAGMA user_version = {FORMAT_VERSION};
                COMMIT;""")
        elif version < FORMAT_VERSION:
            database.execute("BEGIN")
            migrations.upgrade(database, self.folder, version)
            database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            database.execute("COMMIT")
        return database

    def load(self, kind: str) -> list[Any]:
        rows = self._database.execute("SELECT data FROM records WHERE kind = ?", [kind])
        return [json.loads(data) for (data,) in rows]

    async def put(self, kind: str, key: str, record: Any) -> None:
        """Writes happen in the order of the calls. They raise OSError, as on a full disk."""
        await self._execute("REPLACE INTO records VALUES (?, ?, ?)", kind, key, json.dumps(record))

    async def delete(self, kind: str, key: str) -> None:
        await self._execute("DELETE FROM records WHERE kind = ? AND key = ?", kind, key)

    async def write_file(self, path: Path, record: Any) -> None:
        await self._write(write_durably, path, json.dumps(record).encode())

    async def _execute(self, statement: str, *values: str) -> None:
        try:
            await self._write(self._database.execute, statement, values)
        except sqlite3.OperationalError as error:
            raise OSError(str(error)) from error

    async def _write(self, write: Callable[..., Any], *arguments: Any) -> None:
        await asyncio.wrap_future(self._writer.submit(write, *arguments))

    def scratch(self) -> Path:
        """An unused name in a folder that is emptied at each start."""
        return self.folder / "tmp" / uuid.uuid4().hex

    @asynccontextmanager
    async def scratch_folder(self) -> AsyncIterator[Path]:
        """A file in it that is being sent is open, and so outlasts the block."""
        (folder := self.scratch()).mkdir()
        try:
            yield folder
        finally:
            await self.remove(folder)

    async def remove(self, folder: Path) -> None:
        # Renamed first, so that a reader that is just opening a journal cannot add files to it.
        with contextlib.suppress(OSError):
            folder = folder.rename(self.scratch())
        await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)

    def close(self) -> None:
        self._writer.shutdown()
        self._database.close()
