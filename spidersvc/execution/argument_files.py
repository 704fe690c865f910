"""A job's arguments on disk. Secrets have a file of their own, which is deleted early."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from spidersvc.execution.disk import write_durably
from spidersvc.protocol.text import without_credentials
from spidersvc.protocol.usage import Usage

ARGUMENTS_FILE = "arguments.json"
# Its values take the place of those in ARGUMENTS_FILE. `urls` is here if any has credentials.
SECRETS_FILE = "secrets.json"


def split_secrets(
    values: Mapping[str, Any], usages: Mapping[str, Usage]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The arguments that may be shown to the job's client, and the secret ones."""
    plain = {name: value for name, value in values.items() if not usages[name].secret}
    secrets = {name: value for name, value in values.items() if usages[name].secret and value}
    if (urls := [without_credentials(url) for url in values["urls"]]) != values["urls"]:
        plain["urls"], secrets["urls"] = urls, values["urls"]
    return plain, secrets


def store_arguments(
    folder: Path, values: Mapping[str, Any], usages: Mapping[str, Usage]
) -> list[str]:
    """Returns the names of those that hold a secret."""
    plain, secrets = split_secrets(values, usages)
    if secrets:
        write_durably(folder / SECRETS_FILE, json.dumps(secrets).encode())
    write_durably(folder / ARGUMENTS_FILE, json.dumps(plain).encode())
    return sorted(secrets)


def load_arguments(folder: Path) -> dict[str, Any]:
    """With the secrets, if they are still there."""
    values: dict[str, Any] = json.loads((folder / ARGUMENTS_FILE).read_bytes())
    if (folder / SECRETS_FILE).exists():
        values |= json.loads((folder / SECRETS_FILE).read_bytes())
    return values


def delete_secrets(folder: Path) -> None:
    """Also the copy for a cluster's parts, and any draft that a crash has left."""
    for path in [*folder.glob(f"{SECRETS_FILE}*"), *folder.glob(f"*/{SECRETS_FILE}*")]:
        path.unlink(missing_ok=True)
