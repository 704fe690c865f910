"""Saved logins, in a file that only the user can read."""

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import platformdirs

from spidersvc.protocol.errors import BadInput

FORMAT_VERSION = 1


@dataclass
class Logins:
    default: str | None = None  # the server of the last login or job
    codes: dict[str, str] = field(default_factory=dict)  # server to ID:SECRET


def path() -> Path:
    return Path(platformdirs.user_config_dir("spidersvc"), "logins.json")


def read() -> Logins:
    try:
        saved = json.loads(path().read_bytes())
        version = saved["format_version"]
        logins = Logins(saved["default"], saved["codes"]) if version == FORMAT_VERSION else None
    except FileNotFoundError:
        return Logins()
    except OSError as error:
        raise BadInput(f"cannot read {path()}: {error.strerror}") from None
    except (ValueError, KeyError, TypeError):
        raise BadInput(f"{path()} is damaged; repair or remove it") from None
    if not logins:
        raise BadInput(f"{path()} has format version {version!r}; we read {FORMAT_VERSION}")
    return logins


@contextmanager
def editing() -> Iterator[Logins]:
    """Locked, so that two first runs at once do not each register and one lose its secret."""
    try:
        path().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = os.open(path().parent, os.O_RDONLY)
    except OSError as error:
        raise BadInput(f"cannot keep a login in {path().parent}: {error.strerror}") from None
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        logins = read()
        yield logins
        if logins != read():
            _write(logins)
    finally:
        os.close(lock)


def _write(logins: Logins) -> None:
    draft = path().with_suffix(".draft")
    with open(draft, "w", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        json.dump({"format_version": FORMAT_VERSION, **vars(logins)}, file, indent=2)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path())
