"""Signed notices that a job has ended. Each is kept in a file until delivered or given up."""

import asyncio
import contextlib
import hmac
import ipaddress
import json
import time
from base64 import b64decode, b64encode
from pathlib import Path
from typing import Any

from ada_url import URL

from spidersvc.connections.guard import AddressGuard
from spidersvc.execution.executor import Died
from spidersvc.execution.forker import Forker
from spidersvc.protocol.errors import BadInput
from spidersvc.server import background
from spidersvc.server.client_limiter import ClientLimiter
from spidersvc.server.clients import ClientRecord, Clients
from spidersvc.server.jobs import Jobs, ServiceJob
from spidersvc.server.status import job_status
from spidersvc.server.store import Store
from spidersvc.server.tasks import NOTICE

RETRY_SECONDS = (1, 5, 30, 120, 600, 1800, 3600)
ATTEMPT_SECONDS = 15


def signed_headers(secret: str, notice_id: str, body: str) -> dict[str, str]:
    now = str(int(time.time()))
    key = b64decode(secret.removeprefix("whsec_"))
    signature = hmac.digest(key, f"{notice_id}.{now}.{body}".encode(), "sha256")
    return {
        "Content-Type": "application/json",
        "webhook-id": notice_id,
        "webhook-timestamp": now,
        "webhook-signature": f"v1,{b64encode(signature).decode()}",
    }


def _notice_id(job: ServiceJob) -> str:
    """A job that is retried ends again, and a receiver must not take that for a repeat."""
    return f"{job.key}-{job.retries}" if job.retries else job.key


class Webhooks:
    def __init__(
        self, store: Store, jobs: Jobs, clients: Clients, forker: Forker, allowed: list[str]
    ) -> None:
        self._store, self._jobs, self._clients, self._forker = store, jobs, clients, forker
        self._allowed = allowed
        self._folder = store.folder / "webhooks"
        self._limiter = ClientLimiter(in_all=16, per_client=4)

    def check(self, url: str) -> None:
        """Refuse at once what can be told without a connection."""
        try:
            target = URL(url)
        except ValueError:
            target = None
        if not target or target.protocol not in ("http:", "https:"):
            raise BadInput("webhook: give an http or https URL", "webhook")
        try:
            address = ipaddress.ip_address(target.hostname.strip("[]"))
        except ValueError:
            return
        if not AddressGuard(self._allowed).admits(str(address)):
            raise BadInput(
                f"webhook: {address} is private; the operator can admit it with --allow-network",
                "webhook",
            )

    async def add(self, job: ServiceJob) -> None:
        if not (url := job.details.webhook):
            return
        job.webhook = {"state": "pending", "attempts": 0, "error": None}
        notice = {"url": url, "client": job.client, "job": job.name, "attempts": 0, "due": 0}
        await self._store.write_file(self._folder / _notice_id(job), notice)

    def drop(self, key: str) -> None:
        (self._folder / key).unlink(missing_ok=True)

    def resume(self) -> None:
        for path in self._folder.iterdir():
            job = self._jobs.live.get(path.name.partition("-")[0])
            if path.suffix:
                path.unlink()
            elif not job or job.outcome or _notice_id(job) != path.name:
                background.start(self._deliver(path))

    def send(self, job: ServiceJob) -> None:
        if job.webhook:
            background.start(self._deliver(self._folder / _notice_id(job)))

    def _job_of(self, path: Path, notice: dict[str, Any]) -> ServiceJob | None:
        job = self._jobs.of(notice["client"]).get(notice["job"])
        return job if job and _notice_id(job) == path.name else None

    async def _deliver(self, path: Path) -> None:
        notice = json.loads(path.read_bytes())
        if "body" not in notice and (job := self._job_of(path, notice)):
            status = {**job_status(job), "args": {}, "settings": {}}
            notice["body"] = json.dumps({"type": "job.done", "data": status})
        again = "body" in notice
        while again:
            with contextlib.suppress(OSError):
                await self._store.write_file(path, notice)
            await asyncio.sleep(notice["due"] - time.time())
            if not (client := self._clients.get(notice["client"])):
                break
            error, may_retry = await self._attempt(client, path.name, notice)
            again = may_retry and notice["attempts"] < len(RETRY_SECONDS)
            if again:
                notice["due"] = time.time() + RETRY_SECONDS[notice["attempts"]]
            notice["attempts"] += 1
            if job := self._job_of(path, notice):
                job.webhook = {
                    "state": "pending" if again else "failed" if error else "delivered",
                    "attempts": notice["attempts"],
                    "error": error,
                }
                await self._jobs.save(job)
        path.unlink(missing_ok=True)

    async def _attempt(
        self, client: ClientRecord, key: str, notice: dict[str, Any]
    ) -> tuple[str | None, bool]:
        """What went wrong, and whether to try again."""
        async with self._limiter.take(client.id):
            try:
                error = await self._forker.call(
                    None,
                    f"{NOTICE}:post_notice",
                    ATTEMPT_SECONDS,
                    url=notice["url"],
                    body=notice["body"],
                    headers=signed_headers(client.webhook_secret, key, notice["body"]),
                    allowed=self._allowed,
                )
            except BadInput as refusal:
                return str(refusal), False
            except (Died, OSError) as cause:
                return str(cause), True
        return error, bool(error)
