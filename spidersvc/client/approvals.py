"""Approvals, as the service takes them."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from spidersvc.client.connection import ServiceConnection
from spidersvc.protocol.errors import BadInput


def with_approvals_read(connection: ServiceConnection, given: Mapping[str, Any]) -> dict[str, Any]:
    """The service reads the content of each `approvals_file`. Lists of approvals become JSON."""
    fields = dict(given)
    if names := fields.pop("approvals_file", None):
        encoding = fields.pop("list_encoding", None)
        files = [names] if isinstance(names, str | os.PathLike) else names
        fields["approvals"] = [each for name in files for each in _read(connection, name, encoding)]
    for name in ("approvals", "remove"):
        if isinstance(fields.get(name), list):
            fields[name] = json.dumps(fields[name])
    return fields


def _read(connection: ServiceConnection, name: str | os.PathLike[str], encoding: str | None) -> Any:
    try:
        data = Path(name).expanduser().read_bytes()
    except OSError as error:
        raise BadInput(f"approvals_file: {name}: {error.strerror}", "approvals_file") from None
    query = {"kind": "approvals", "name": Path(name).name, "encoding": encoding}
    return connection.persist(
        lambda: connection.send("POST", "readlist.json", params=query, data=data).json()["items"]
    )
