"""Registering, logging in and out, and the admin's view of clients."""

from collections import Counter
from dataclasses import dataclass

from spidersvc import __version__
from spidersvc.protocol.jobs import ClientStatus
from spidersvc.server.api.access import Access, Allowance
from spidersvc.server.api.endpoint import Call, Reply
from spidersvc.server.api.replies import Refusal, encode, json_list, with_json
from spidersvc.server.clients import MAX_SECRETS, ClientRecord, Clients, hashed
from spidersvc.server.jobs import Jobs
from spidersvc.server.options import Options
from spidersvc.server.status import iso

ID_LENGTH = 8  # a secret is named by the start of its hash


@dataclass
class AccountApi:
    options: Options
    clients: Clients
    access: Access
    jobs: Jobs

    def __post_init__(self) -> None:
        self._allowance = Allowance(self.options.max_registrations, 3600)

    async def _start_session(self, call: Call, client: ClientRecord, secret: str = "") -> None:
        token = await self.clients.issue(client, "session", secret)
        self.access.set_cookie(call.request, f"{client.id}.{token}")

    async def register(self, call: Call) -> Reply:
        session = call.form.flag("session", False)
        if not (call.caller and call.caller.is_admin):
            self.access.check_invite(call.request, call.form.optional("invite"))
            address = self.access.address(call.request)
            if self._allowance.is_spent(address):
                raise Refusal(429, "too many new clients from your address; try again in an hour")
            self._allowance.spend(address)
        if len(self.clients.by_id) >= self.options.max_clients:
            raise Refusal(429, f"the service has its limit of {self.options.max_clients:,} clients")
        client, secret = await self.clients.register()
        if session:
            await self._start_session(call, client)
        return {"client": client.id, "secret": secret}

    def _session_status(self, call: Call, client: ClientRecord | None) -> Reply:
        options = self.options
        return {
            "client": client and client.id,
            "webhook_secret": client and client.webhook_secret,
            "invite_required": self.access.invite_required(call.request),
            "keep": options.keep,
            "version": __version__,
            "quotas": {
                "queued_jobs": options.max_queued_jobs,
                "running_jobs": options.max_running_jobs,
                "pages": options.max_pages,
                "run_time": options.max_run_time,
                "disk": options.max_disk,
                "streams": options.max_streams,
                "request_size": options.max_request_size,
            },
        }

    async def session(self, call: Call) -> Reply:
        return self._session_status(call, call.caller)

    async def log_in(self, call: Call) -> Reply:
        if code := call.form.optional("code"):
            client_id, _, secret = code.partition(":")
        else:
            client_id, secret = call.form.required("client"), call.form.required("secret")
        clients, client_id, secret = self.clients, client_id.strip(), secret.strip()
        client = clients.with_secret(client_id, secret) if client_id in clients.by_id else None
        if not client:
            raise Refusal(401, "the ID or the secret is wrong", "code" if code else "secret")
        await clients.note_use(client, secret)
        await self._start_session(call, client, secret)
        return self._session_status(call, client)

    async def log_out(self, call: Call) -> Reply:
        client_id, token = self.access.session(call.request)
        if client := self.clients.with_session(client_id, token):
            await self.clients.withdraw(client, {hashed(token)})
        self.access.set_cookie(call.request, "")
        return {}

    async def add_secret(self, call: Call) -> Reply:
        client = call.client
        if client.is_admin:
            raise Refusal(403, "the admin has one password")
        if len(client.hashes) >= MAX_SECRETS:
            raise Refusal(429, f"you have the limit of {MAX_SECRETS:,} secrets; withdraw some")
        secret = await self.clients.issue(client, "unused", self.access.proof(call.request))
        code, name = f"{client.id}:{secret}", hashed(secret)[:ID_LENGTH]
        return {"client": client.id, "secret": secret, "code": code, "id": name}

    async def list_secrets(self, call: Call) -> Reply:
        client = call.client
        current = client.secret_behind(hashed(self.access.proof(call.request)))

        def status(key: str) -> dict[str, object]:
            origin = client.origins.get(key)
            created = origin["created"] if origin else key == client.first and client.created
            return {
                "id": key[:ID_LENGTH],
                "created": iso(created) if created else None,
                "used": client.hashes[key] == "secret",
                "first": key == client.first,
                "current": key == current,
            }

        return {"secrets": list(map(status, client.secret_hashes))}

    async def delete_secret(self, call: Call) -> Reply:
        """The caller's own login always stays, so that nobody is locked out."""
        client, name = call.client, call.form.required("id").strip()
        own = hashed(self.access.proof(call.request))
        if name == "all":
            keys = set(client.hashes)
        else:
            key = next((key for key in client.secret_hashes if key[:ID_LENGTH] == name), None)
            if not key:
                raise Refusal(404, "you have no such login code", "id")
            if key == own:
                raise Refusal(409, "you are using that code; log in with a new one first", "id")
            keys = client.descendants(key)
        withdrawn = [key[:ID_LENGTH] for key in client.secret_hashes if key in keys - {own}]
        await self.clients.withdraw(client, keys - {own})
        return {"withdrawn": withdrawn}

    def _client_status(self, client: ClientRecord) -> ClientStatus:
        states = Counter(job.state for job in self.jobs.of(client.id).values())
        return {
            "id": client.id,
            "created": iso(client.created),
            "pending": states["pending"],
            "running": states["running"],
            "finished": states["finished"],
            "disk": self.jobs.disk(client.id),
        }

    async def list_clients(self, call: Call) -> Reply:
        clients = sorted(self.clients.by_id.values(), key=lambda client: client.created)
        statuses = await json_list(map(self._client_status, clients))
        return with_json(encode({}), "clients", statuses)

    async def revoke(self, call: Call) -> Reply:
        if not (client := self.clients.by_id.get(call.form.required("client"))):
            raise Refusal(404, "there is no such client", "client")
        # Its jobs and data go at the next upkeep, which also covers a crash right now.
        await self.clients.revoke(client)
        return {"client": client.id}
