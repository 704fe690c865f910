"""Who may use the service: clients, their secrets and sessions, and the admin."""

import hashlib
import hmac
import os
import secrets
import time
from base64 import b64encode
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Literal, TypedDict

from spidersvc.execution.disk import write_durably
from spidersvc.protocol.jobs import ADMIN, ADMIN_PASSWORD_VARIABLE
from spidersvc.server.store import Store

INVITE_VARIABLE = "SPIDERSVC_INVITE_CODE"
ADMIN_PASSWORD_FILE = "admin-password"
INVITE_FILE = "invite-code"
MAX_SECRETS = 1000
# Beyond this many sessions, or secrets that were never used, the oldest is deleted.
MAX_SPARE = 100

# "unused" is a secret that nobody has logged in with yet.
Kind = Literal["secret", "unused", "session"]


def hashed(secret: str) -> str:
    # Our secrets are long and random, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def same(given: str, expected: str) -> bool:
    return hmac.compare_digest(hashed(given), hashed(expected))


def _webhook_secret() -> str:
    return "whsec_" + b64encode(secrets.token_bytes(32)).decode()


class Registration(TypedDict):
    created: float
    parent: str | None  # the hash of the secret whose holder asked for this one


@dataclass
class ClientRecord:
    id: str
    created: float = field(default_factory=time.time)
    hashes: dict[str, Kind] = field(default_factory=dict)  # oldest first
    webhook_secret: str = field(default_factory=_webhook_secret)
    # By hash. The secret from registering has none, nor has anything from format version 1.
    origins: dict[str, Registration] = field(default_factory=dict)
    first: str = ""  # the hash of the secret from registering

    def __post_init__(self) -> None:
        self.first = self.first or next(iter(self.hashes), "")

    @property
    def secret_hashes(self) -> list[str]:
        return [key for key, kind in self.hashes.items() if kind != "session"]

    def forget(self, key: str) -> None:
        self.hashes.pop(key, None)
        self.origins.pop(key, None)

    def secret_behind(self, key: str) -> str | None:
        """For a session's hash, that of the secret it was opened with; else the hash itself."""
        if self.hashes.get(key) != "session":
            return key
        return self.origins[key]["parent"] if key in self.origins else None

    def descendants(self, key: str) -> set[str]:
        """This secret, and all the sessions and secrets that its holders can have got with it."""
        found = {key}
        for other, kind in self.hashes.items():  # a parent comes before its children
            if origin := self.origins.get(other):
                if origin["parent"] in found:
                    found.add(other)
            elif kind == "session" and key not in self.origins:
                found.add(other)  # its parent was not recorded, so it may be this secret
        return found

    @property
    def is_admin(self) -> bool:
        return self.id == ADMIN


class Clients:
    def __init__(self, store: Store, on_logout: Callable[[str], None]) -> None:
        self._store, self._on_logout = store, on_logout
        self.by_id = {record["id"]: ClientRecord(**record) for record in store.load("client")}
        self.admin = self.by_id.pop(ADMIN, ClientRecord(ADMIN))
        self.invite_was_set = bool(os.getenv(INVITE_VARIABLE))
        self.password_was_set = bool(os.getenv(ADMIN_PASSWORD_VARIABLE))
        self.invite = self._operators_secret(INVITE_VARIABLE, INVITE_FILE)
        self.admin_password = self._operators_secret(ADMIN_PASSWORD_VARIABLE, ADMIN_PASSWORD_FILE)

    def _operators_secret(self, variable: str, name: str) -> str:
        # Taken out of the environment, which jobs inherit.
        if value := os.environ.pop(variable, None):
            return value
        path = self._store.folder / name
        if not path.exists() or not path.read_text().strip():
            write_durably(path, f"{secrets.token_hex(16)}\n".encode())
        return path.read_text().strip()

    def get(self, client_id: str) -> ClientRecord | None:
        return self.admin if client_id == ADMIN else self.by_id.get(client_id)

    async def save(self, client: ClientRecord) -> None:
        if self.get(client.id) is client:
            await self._store.put("client", client.id, asdict(client))

    async def register(self) -> tuple[ClientRecord, str]:
        client = ClientRecord(secrets.token_hex(8))
        self.by_id[client.id] = client
        try:
            return client, await self.issue(client, "secret")
        except OSError:
            del self.by_id[client.id]
            raise

    async def issue(self, client: ClientRecord, kind: Kind, asked_with: str = "") -> str:
        """`asked_with` is the secret or session token of whoever asks."""
        secret = secrets.token_hex(20)
        client.hashes[hashed(secret)] = kind
        if kind == "secret":
            client.first = hashed(secret)
        else:
            parent = client.secret_behind(hashed(asked_with)) if asked_with else None
            client.origins[hashed(secret)] = {"created": time.time(), "parent": parent}
            for old in [key for key, its in client.hashes.items() if its == kind][:-MAX_SPARE]:
                client.forget(old)
        await self.save(client)
        return secret

    def with_secret(self, client_id: str, secret: str) -> ClientRecord | None:
        if client_id == ADMIN:
            return self.admin if same(secret, self.admin_password) else None
        client = self.by_id.get(client_id)
        if client and client.hashes.get(hashed(secret)) in ("secret", "unused"):
            return client
        return None

    async def note_use(self, client: ClientRecord, secret: str) -> None:
        """From its first use on, a secret is never deleted to make room for newer ones."""
        if client.hashes.get(hashed(secret)) == "unused":
            client.hashes[hashed(secret)] = "secret"
            await self.save(client)

    def with_session(self, client_id: str, token: str) -> ClientRecord | None:
        client = self.by_id.get(client_id)
        return client if client and client.hashes.get(hashed(token)) == "session" else None

    async def withdraw(self, client: ClientRecord, keys: set[str]) -> None:
        for key in keys:
            client.forget(key)
        self._on_logout(client.id)
        await self.save(client)

    async def revoke(self, client: ClientRecord) -> None:
        self.by_id.pop(client.id, None)
        self._on_logout(client.id)
        await self._store.delete("client", client.id)
