"""Changing the arguments of a series' plan: its options, and its login."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from spidersvc.execution.argument_files import SECRETS_FILE
from spidersvc.execution.executor import Died
from spidersvc.execution.forker import Forker
from spidersvc.protocol.errors import BadInput
from spidersvc.server.api.endpoint import TASK_SECONDS
from spidersvc.server.api.replies import Refusal
from spidersvc.server.jobs import ServiceJob
from spidersvc.server.plans import NEVER, Draft, Plans
from spidersvc.server.series import Series
from spidersvc.server.tasks import INTAKE


@dataclass
class Amendments:
    """Long lists take a while to check, so that is done without the lock of the SeriesStore."""

    plans: Plans
    forker: Forker

    async def amend(self, series: Series, changes: Path | None, every: str | None) -> None:
        """`changes` is a JSON file of arguments, in which null resets one. Raises BadInput."""
        plan, store = series.plan, self.plans.series
        every = every or series.every or NEVER
        async with self.amended(self.plans.draft_of_series(series), changes) as draft, store.lock:
            if not store.get(series.key) or series.plan is not plan:
                raise Refusal(409, "the series was changed meanwhile; try again")
            if every == NEVER and draft.fresh and (draft.fresh / SECRETS_FILE).exists():
                raise BadInput("every: a series holds a login only while it repeats", "every")
            await self.plans.change(series, every, draft)

    async def follow_retry(self, series: Series, changed: dict[str, Any]) -> None:
        """`changed` has the old and the new value of each argument that a run's retry changed."""
        own = {"spider": series.plan.spider, "plan": self.plans.series.folder(series.plan)}
        changes = self.plans.store.scratch()
        try:
            await self._run("follow_retry", **own, changed=changed, into=changes)
            await self.amend(series, changes, None)
        finally:
            changes.unlink(missing_ok=True)

    async def carry_over(self, series: Series, job: ServiceJob, names: Sequence[str]) -> None:
        """A new job takes these arguments from its series, unless it has its own. Hold the lock."""
        planned = series.details.args
        if lacking := [name for name in names if name in planned and name not in job.details.args]:
            plan, folder = self.plans.series.folder(series.plan), self.plans.jobs.folder(job)
            await self._run("carry_over", plan=plan, job=folder, names=lacking)
            job.details.args |= {name: planned[name] for name in lacking}

    @asynccontextmanager
    async def amended(self, draft: Draft, changes: Path | None) -> AsyncIterator[Draft]:
        """A fresh login takes the place of the whole of the old one. Without one, that stays."""
        if not changes:
            yield draft
            return
        (fresh := self.plans.store.scratch()).mkdir()
        try:
            own = {"spider": draft.plan.spider, "plan": draft.source}
            stored = await self._run("change_plan", **own, changes=changes, into=fresh)
            kept = [] if stored["secrets"] else draft.plan.secrets
            args = {n: text for n, text in draft.details.args.items() if n in kept} | stored["args"]
            plan = replace(draft.plan, keyword_count=stored["keyword_count"])
            plan.secrets = stored["secrets"] or kept
            yield Draft(plan, replace(draft.details, args=args), draft.source, fresh)
        finally:
            await self.plans.store.remove(fresh)

    async def _run(self, task: str, **arguments: Any) -> Any:
        try:
            return await self.forker.call(None, f"{INTAKE}:{task}", TASK_SECONDS, **arguments)
        except Died as cause:
            raise Refusal(503, f"the series could not be changed: {cause}") from None
