"""Accepting new jobs (schedule.json) and reading uploaded lists (readlist.json)."""

import asyncio
import math
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spidersvc.protocol.errors import BadInput
from spidersvc.server.api.endpoint import Call, Intake, Reply, check_project
from spidersvc.server.api.projects import ProjectApi
from spidersvc.server.api.replies import Refusal, encode, with_json
from spidersvc.server.details import Details
from spidersvc.server.eggs import Egg
from spidersvc.server.jobs import ServiceJob
from spidersvc.server.options import Options, setting
from spidersvc.server.plans import Plans
from spidersvc.server.store import Store
from spidersvc.server.submissions import Submissions, checked_name, series_name
from spidersvc.server.webhooks import Webhooks

ADMIN_ONLY = ("setting", "priority", "_version")


def _priority(text: str | None) -> float:
    with suppress(ValueError):
        if math.isfinite(priority := float(text or 0)):
            return priority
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
    intake: Intake
    webhooks: Webhooks
    plans: Plans
    submissions: Submissions

    async def post(self, call: Call) -> Reply:
        async with self.submissions.new_folder(call.client.id) as (key, folder):
            job = await self._accept(call, key, folder)
        return {"jobid": job.name}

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
            spiders = ", ".join(self.project.spiders(egg))
            raise Refusal(
                404, f"spider {given.get('spider')!r:.60} not found; there are {spiders}", "spider"
            )
        if form["url_count"] > self.options.max_pages:
            quota = f"{self.options.max_pages:,} pages per job"
            raise Refusal(429, f"urls: the list is longer than the quota of {quota}", "urls")
        name = checked_name(given.get("jobid") or key, "jobid")
        if series := given.get("series"):
            series_name(series, "series")
        keep = form.get("keep", False)
        if every := given.get("every"):
            if not (series or keep):
                raise BadInput("every: name the `series` that is to repeat", "every")
            self.plans.check_interval(every)
        if webhook := given.get("webhook"):
            self.webhooks.check(webhook)

        counts = form["url_count"], form["keyword_count"]
        job = ServiceJob(key, call.client.id, name, given["spider"], *counts)
        job.priority, job.secrets = _priority(given.get("priority")), form["secrets"]
        job.details = Details(form["args"], _settings(form["controls"]["setting"]), webhook=webhook)
        if version and egg:
            job.version, job.egg = egg.version, egg.digest
        with self.project.eggs.holding(job.egg):
            await self.submissions.add(job, series, every, keep)
        return job

    async def read_list(self, call: Call) -> Reply:
        if (kind := call.query.required("kind")) not in ("urls", "keywords", "approvals"):
            raise BadInput("kind: give urls, keywords or approvals", "kind")
        name, into = (call.query.optional("name") or "the file")[:200], self.store.scratch()
        try:
            account = await self.intake.run(
                call,
                None,
                "read_list",
                body=call.request.body_file(),
                kind=kind,
                name=name,
                encoding=call.query.optional("encoding"),
                into=into,
                most=self.options.max_request_size,
            )
            return await asyncio.to_thread(
                lambda: with_json(encode(account), "items", into.read_bytes())
            )
        except BadInput as error:
            if error.argument == "list_encoding":
                raise
            raise BadInput(str(error), "keyword" if kind == "keywords" else kind) from None
        finally:
            into.unlink(missing_ok=True)
