"""What changed between two runs, and a series' files. They are made in a fork, on each request."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spidersvc.execution.executor import Died
from spidersvc.execution.forker import Forker
from spidersvc.server.api.endpoint import Call, Reply
from spidersvc.server.api.jobs import JobApi
from spidersvc.server.api.replies import Refusal, encode
from spidersvc.server.api.results import send_file
from spidersvc.server.api.series import SeriesApi
from spidersvc.server.client_limiter import ClientLimiter
from spidersvc.server.forms import whole_number
from spidersvc.server.series import KeptRun, Series, SeriesStore
from spidersvc.server.store import Store
from spidersvc.server.tasks import CHANGES_FILE, RUNS

TASK_SECONDS = 1800


@dataclass
class ChangesApi:
    store: Store
    series: SeriesStore
    api: JobApi
    series_api: SeriesApi
    forker: Forker

    def __post_init__(self) -> None:
        self._limiter = ClientLimiter(in_all=4, per_client=1)

    async def changes(self, call: Call) -> Reply:
        if name := call.form.optional("series"):
            old, new = self._two_runs(call, self.api.find_series(call, name, "series"))
        else:
            old, new = self._job(call, "old"), self._job(call, "new")
        file = call.form.optional("file")
        async with self._scratch(call) as folder:
            stem = await self._run("compare", old=old, new=new, into=folder, files=bool(file))
            if file:
                return _send_one(call, folder, file, stem)
            fields = await asyncio.to_thread((folder / CHANGES_FILE).read_bytes)
            return b"%b, %b\n" % (encode({})[:-2], fields[1:])

    async def series_file(self, call: Call) -> Reply:
        """The trend, or a file that the series keeps of one run."""
        series, name = self.api.find_series(call, call.path[0], "name"), call.path[1]
        async with self._scratch(call) as folder:
            if name.startswith("trend."):
                runs, ends = folder / "runs", [*series.runs[:1], *series.runs[-1:]]
                await asyncio.to_thread(lambda: runs.write_bytes(self.series_api.runs_json(series)))
                folders = [str(self.series.folder(run)) for run in ends]
                stem = await self._run(
                    "trend", runs=runs, name=series.name, ends=folders, into=folder
                )
                return _send_one(call, folder, name, stem)
            run = _asked(call, series, "run", series.runs[-1] if series.runs else None)
            _check_among(name, run.status["files"])
            stem = await self._run("run_file", run=self.series.folder(run), name=name, into=folder)
            return send_file(call, folder / name, None, f"{stem}_{name}")

    def _job(self, call: Call, parameter: str) -> tuple[Path, str]:
        job = self.api.find_with_data(call, call.form.required(parameter))
        if not job.files:
            cause = "ended without results" if job.outcome else "has not ended yet"
            raise Refusal(409, f"{parameter}: the job {cause}", parameter)
        return self.api.jobs.assignment(job).out, job.name

    def _two_runs(self, call: Call, series: Series) -> list[tuple[Path, str]]:
        new = _asked(call, series, "new", series.runs[-1] if series.runs else None)
        since = new.status["changes"] and series.numbered(new.status["changes"]["since"])
        old = _asked(call, series, "old", since or series.run_before(new.created))
        return [(self.series.folder(run), run.status["job"]) for run in (old, new)]

    @asynccontextmanager
    async def _scratch(self, call: Call) -> AsyncIterator[Path]:
        async with self._limiter.take(call.client.id):
            if call.request.is_lost:
                raise Refusal(400, "the caller has left")
            async with self.store.scratch_folder() as folder:
                yield folder

    async def _run(self, task: str, **arguments: Any) -> str:
        try:
            return await self.forker.call(None, f"{RUNS}:{task}", TASK_SECONDS, **arguments)
        except Died as cause:
            raise Refusal(503, f"the runs could not be read: {cause}") from None


def _asked(call: Call, series: Series, parameter: str, default: KeptRun | None) -> KeptRun:
    text = call.form.optional(parameter)
    if not (run := series.numbered(whole_number(text, parameter)) if text else default):
        cause = (
            "no earlier run to compare with" if parameter == "old" and not text else "no such run"
        )
        raise Refusal(404, f"{parameter}: the series has {cause}", parameter)
    return run


def _check_among(name: str, names: list[str]) -> None:
    if name not in names:
        raise Refusal(404, f"there is no such file; there are {', '.join(names)}", "file")


def _send_one(call: Call, folder: Path, name: str, stem: str) -> Reply:
    _check_among(name, sorted(p.name for p in folder.iterdir() if p.suffix in (".csv", ".html")))
    return send_file(call, folder / name, None, f"{stem}_{name}")
