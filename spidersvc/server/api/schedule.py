"""Taking jobs in."""

import asyncio
import math
import re
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scrapyd.scheduler import SpiderScheduler

from spidersvc.execution import disk
from spidersvc.protocol.errors import BadInput
from spidersvc.protocol.jobs import PROJECT
from spidersvc.server.api.endpoint import Call, Intake, Reply, check_project
from spidersvc.server.api.projects import ProjectApi
from spidersvc.server.api.replies import Refusal, encode, with_json
from spidersvc.server.clients import ClientRecord
from spidersvc.server.eggs import Egg
from spidersvc.server.jobs import Details, Jobs, ServiceJob
from spidersvc.server.launcher import Launcher
from spidersvc.server.options import Options, setting
from spidersvc.server.store import Store
from spidersvc.server.webhooks import Webhooks

JOB_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}")
ADMIN_ONLY = ("setting", "priority", "_version")


def _priority(text: str | None) -> float:
    try:
        if math.isfinite(priority := float(text or 0)):
            return priority
    except ValueError:
        pass
    raise BadInput("priority: give a number", "priority")


def _settings(texts: list[str]) -> dict[str, str]:
    try:
        return dict(map(setting, filter(None, texts)))
    except ValueError as error:
        raise BadInput(f"setting: {error}", "setting") from None


@dataclass
class Schedule:
    project: ProjectApi
    options: Options
    store: Store
    jobs: Jobs
    intake: Intake
    webhooks: Webhooks
    scheduler: SpiderScheduler
    launcher: Launcher

    def __post_init__(self) -> None:
        self._storing: dict[tuple[str, str], asyncio.Event] = {}

    async def post(self, call: Call) -> Reply:
        self._check_quotas(call.client)
        key = uuid.uuid4().hex
        folder = self.store.folder / "jobs" / key
        folder.mkdir()
        try:
            job = await self._accept(call, key, folder)
        except Exception:
            self.webhooks.drop(key)
            await self.store.remove(folder)
            raise
        self.jobs.announce(job, "state")
        self.scheduler.schedule(PROJECT, job.spider, job.priority, _job=key)
        self.launcher.dispatch()
        return {"jobid": job.name}

    def _check_quotas(self, client: ClientRecord) -> None:
        options = self.options
        unfinished = sum(not job.outcome for job in self.jobs.of(client.id).values())
        unfinished += sum(owner == client.id for owner, _ in self._storing)
        if unfinished >= options.max_queued_jobs:
            raise Refusal(429, f"you have your quota of {unfinished:,} unfinished jobs")
        if self.jobs.disk(client.id) >= options.max_disk:
            quota = f"{options.max_disk / 1e6:,g} MB"
            raise Refusal(429, f"your jobs fill your disk quota of {quota}; collect or remove some")

    async def _read(self, call: Call, folder: Path, egg: Egg | None) -> dict[str, Any]:
        if egg and self.project.eggs.is_outdated(egg.digest):
            raise Refusal(503, egg.outdated_message())
        digest, version = (egg.digest, egg.version) if egg else (None, None)
        with self.project.eggs.holding(digest):
            path = self.project.eggs.path(egg)
            return await self.intake.run(
                call, path, "accept_job", **call.large_form(), folder=folder, version=version
            )

    async def _accept(self, call: Call, key: str, folder: Path) -> ServiceJob:
        egg = self.project.egg(None)
        form = await self._read(call, folder, egg)
        given = {name: texts[0] for name, texts in form["controls"].items() if any(texts)}
        check_project(given.get("project"))
        if not call.client.is_admin and (taken := [name for name in ADMIN_ONLY if name in given]):
            raise Refusal(403, f"{taken[0]}: only the admin may give it", taken[0])
        if (version := given.get("_version")) and egg != (egg := self.project.egg(version)):
            form = await self._read(call, folder, egg)
        if "args" not in form:
            spiders = " and ".join(self.project.spiders(egg))
            raise Refusal(
                404, f"spider {given.get('spider')!r:.60} not found; there are {spiders}", "spider"
            )
        if form["url_count"] > self.options.max_pages:
            quota = f"{self.options.max_pages:,} pages per job"
            raise Refusal(429, f"urls: the list is longer than the quota of {quota}", "urls")
        if not JOB_NAME.fullmatch(name := given.get("jobid") or key):
            raise BadInput(
                "jobid: use up to 100 letters, digits, '.', '_' and '-', "
                "starting with a letter or digit",
                "jobid",
            )

        counts = form["url_count"], form["keyword_count"]
        job = ServiceJob(key, call.client.id, name, given["spider"], *counts)
        job.priority = _priority(given.get("priority"))
        job.details = Details(form["args"], _settings(form["controls"]["setting"]))
        job.size = disk.size_of(folder)
        if version and egg:
            job.version, job.egg = egg.version, egg.digest
        with self.project.eggs.holding(job.egg):
            if webhook := given.get("webhook"):
                self.webhooks.check(webhook)
                await self.webhooks.add(job, webhook)
            await self._store(call.client, job)
        return job

    async def _store(self, client: ClientRecord, job: ServiceJob) -> None:
        claim = client.id, job.name
        while other := self._storing.get(claim):
            await other.wait()
        if (old := self.jobs.of(client.id).get(job.name)) and not old.gone:
            raise Refusal(409, f"jobid: you already have a job named {job.name}", "jobid")
        # Again, since this client's other requests may have come first.
        self._check_quotas(client)
        self._storing[claim] = asyncio.Event()
        try:
            await self.jobs.add(job)
        finally:
            self._storing.pop(claim).set()

    async def read_list(self, call: Call) -> Reply:
        if (kind := call.query.required("kind")) not in ("urls", "keywords"):
            raise BadInput("kind: give urls or keywords", "kind")
        name, into = (call.query.optional("name") or "the file")[:200], self.store.scratch()
        try:
            await self.intake.run(
                call,
                None,
                "read_list",
                body=call.request.body_file(),
                kind=kind,
                name=name,
                into=into,
                most=self.options.max_request_size,
            )
            return await asyncio.to_thread(
                lambda: with_json(encode({}), "items", into.read_bytes())
            )
        except BadInput as error:
            raise BadInput(str(error), "urls" if kind == "urls" else "keyword") from None
        finally:
            into.unlink(missing_ok=True)
