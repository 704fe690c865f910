"""Builds all parts of the service, and hands them to scrapyd's application."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

import scrapyd.app
import scrapyd.config
from scrapyd.scheduler import SpiderScheduler
from twisted.application.internet import TCPServer
from twisted.application.service import IServiceCollection

from spidersvc.execution.broker import Broker
from spidersvc.execution.executor import Executor
from spidersvc.execution.forker import Forker
from spidersvc.results.document import asset
from spidersvc.server import background, tasks
from spidersvc.server.amendments import Amendments
from spidersvc.server.api import pages
from spidersvc.server.api.access import Access
from spidersvc.server.api.accounts import AccountApi
from spidersvc.server.api.approvals import ApprovalsApi
from spidersvc.server.api.changes import ChangesApi
from spidersvc.server.api.endpoint import Endpoint, Intake
from spidersvc.server.api.events import Events, OpenStreams
from spidersvc.server.api.jobs import JobApi
from spidersvc.server.api.metrics import Metrics
from spidersvc.server.api.projects import ProjectApi
from spidersvc.server.api.reruns import Reruns
from spidersvc.server.api.results import ResultFiles
from spidersvc.server.api.root import Root
from spidersvc.server.api.schedule import Schedule
from spidersvc.server.api.series import SeriesApi
from spidersvc.server.api.site import ApiSite
from spidersvc.server.clients import Clients
from spidersvc.server.conclusion import Conclusion
from spidersvc.server.eggs import EggStorage
from spidersvc.server.history import History
from spidersvc.server.jobs import Jobs
from spidersvc.server.launcher import Launcher
from spidersvc.server.options import Options
from spidersvc.server.plans import Plans
from spidersvc.server.queue import FairQueue, Poller
from spidersvc.server.repeats import SeriesTimer
from spidersvc.server.series import SeriesStore
from spidersvc.server.store import Store
from spidersvc.server.submissions import Submissions
from spidersvc.server.upkeep import Upkeep
from spidersvc.server.webhooks import Webhooks

ExecutorFactory = Callable[[Forker, Broker], Executor]


class _ScrapydConfig(scrapyd.config.Config):
    """Where scrapyd asks for a component's class, it gets a function that returns our part.

    No file is read: stock scrapyd lets ~/.scrapyd.conf and any scrapy.cfg override its options.
    """

    def __init__(self, **parts: object) -> None:
        # The timer is a safety net, since we also poll whenever a job arrives or ends.
        super().__init__(values={"poll_interval": "1"})
        self._parts = parts

    def get(self, option: str, default: Any = None) -> Any:
        if option in self._parts:
            return lambda *_: self._parts[option]
        return super().get(option, default)


@asynccontextmanager
async def application(
    options: Options, store: Store, make_executor: ExecutorFactory
) -> AsyncIterator[ApiSite]:
    """Runs jobs for as long as the block lasts. The caller connects the site to a port."""
    forker = Forker(preload=[tasks.APPROVALS, tasks.INTAKE, tasks.NOTICE, tasks.RUNS])
    executor = make_executor(forker, Broker(options.per_host))
    streams = OpenStreams()
    clients = Clients(store, on_logout=streams.wake)
    eggs = EggStorage(store)
    series = SeriesStore(store, announce=streams.note_series)
    jobs = Jobs(options, store, eggs, series, announce=streams.note)
    queue = FairQueue(jobs, lambda: options.max_proc or executor.slots(), options.max_running_jobs)
    storage = {"spiderqueue": queue, "jobstorage": jobs, "eggstorage": eggs}
    config = _ScrapydConfig(**storage)
    scheduler, poller = SpiderScheduler(config), Poller(config)
    webhooks = Webhooks(store, jobs, clients, forker, options.allow_network)
    metrics = Metrics(jobs, clients, streams, queue.slots)
    history = History(store, series, jobs, forker)
    on_done = [webhooks.send, metrics.count_ended]
    conclusion = Conclusion(jobs, executor, history, options.keep, on_done)
    launcher = Launcher(jobs, eggs, queue, poller, executor, conclusion, options.max_pages)
    plans = Plans(options, store, series, jobs)
    amendments = Amendments(plans, forker)
    submissions = Submissions(
        options, store, jobs, plans, amendments, webhooks, scheduler, launcher
    )
    repeats = SeriesTimer(options, series, jobs, clients, plans, submissions)
    upkeep = Upkeep(options, jobs, clients, eggs, launcher, forker, repeats)

    access, intake = Access(options, clients), Intake(forker)
    account = AccountApi(options, clients, access, jobs)
    project = ProjectApi(eggs, forker, store, intake)
    schedule = Schedule(project, options, store, intake, webhooks, plans, submissions)
    job = JobApi(jobs, executor, launcher)
    reruns = Reruns(jobs, intake, executor, webhooks, submissions, amendments)
    series_api = SeriesApi(
        options, store, series, jobs, plans, amendments, history, launcher, submissions, intake, job
    )
    changes = ChangesApi(store, series, job, series_api, forker)
    approvals = ApprovalsApi(jobs, job, intake, forker, amendments, history, conclusion)
    events = Events(job, streams, access, options.max_streams)
    results = ResultFiles(job, jobs, forker)
    web, assets = partial(pages.send, pages.web_file), partial(pages.send, asset)
    routes = {
        "register.json": Endpoint("anyone", {"POST": account.register}),
        "session.json": Endpoint(
            "anyone", {"GET": account.session, "POST": account.log_in, "DELETE": account.log_out}
        ),
        "addsecret.json": Endpoint("client", {"POST": account.add_secret}),
        "listsecrets.json": Endpoint("client", {"GET": account.list_secrets}),
        "delsecret.json": Endpoint("client", {"POST": account.delete_secret}),
        "listclients.json": Endpoint("admin", {"GET": account.list_clients}),
        "revoke.json": Endpoint("admin", {"POST": account.revoke}),
        "schedule.json": Endpoint("client", {"POST": schedule.post}),
        "readlist.json": Endpoint("client", {"POST": schedule.read_list}),
        "status.json": Endpoint("client", {"GET": job.status}),
        "listjobs.json": Endpoint("client", {"GET": job.list_jobs}),
        "cancel.json": Endpoint("client", {"POST": job.cancel}),
        "arguments.json": Endpoint("client", {"GET": job.arguments}),
        "rows.json": Endpoint("client", {"GET": job.rows}),
        "retry.json": Endpoint("client", {"POST": reruns.retry}),
        "recount.json": Endpoint("client", {"POST": reruns.recount}),
        "recheck.json": Endpoint("client", {"POST": reruns.recheck}),
        "approvals.json": Endpoint("client", {"GET": approvals.get, "POST": approvals.post}),
        "series.json": Endpoint("client", {"GET": series_api.get, "POST": series_api.post}),
        "runseries.json": Endpoint("client", {"POST": series_api.run}),
        "delseries.json": Endpoint("client", {"POST": series_api.delete}),
        "changes.json": Endpoint("client", {"GET": changes.changes}),
        "series": Endpoint("client", {"GET": changes.series_file}, range(2, 3)),
        "daemonstatus.json": Endpoint("client", {"GET": job.daemon_status}),
        "events": Endpoint("client", {"GET": events.get}),
        "results": Endpoint("client", {"GET": results.get, "DELETE": results.delete}, range(1, 3)),
        "listprojects.json": Endpoint("client", {"GET": project.list_projects}),
        "listspiders.json": Endpoint("client", {"GET": project.list_spiders}),
        "listversions.json": Endpoint("client", {"GET": project.list_versions}),
        "addversion.json": Endpoint("admin", {"POST": project.add_version}),
        "delversion.json": Endpoint("admin", {"POST": project.delete_version}),
        "delproject.json": Endpoint("admin", {"POST": project.delete_project}),
        "metrics": Endpoint("admin", {"GET": metrics.get}),
        "": Endpoint("anyone", {"GET": web}, other_sites_may_link=True),
        "web": Endpoint("anyone", {"GET": web}, range(1, 2), other_sites_may_link=True),
        "assets": Endpoint("anyone", {"GET": assets}, range(1, 2), other_sites_may_link=True),
    }
    root = Root(routes, access, clients)

    config = _ScrapydConfig(**storage, poller=poller, launcher=launcher, webroot=root)
    services = scrapyd.app.application(config).getComponent(IServiceCollection)
    # scrapyd's web server takes requests of any size, so ours replaces it.
    (stock,) = [each for each in services if isinstance(each, TCPServer)]
    stock.disownServiceParent()

    await executor.start()
    await clients.save(clients.admin)
    for finished in [job for job in jobs.live.values() if job.outcome]:
        await jobs.clear_up(finished)  # in case the service died before it could
    webhooks.resume()
    # What expired while the service was down is gone before the first request.
    await upkeep.expire()
    services.startService()
    background.start(upkeep.forever())
    yield ApiSite(root, access, store, options.max_request_size)
    await launcher.drain()
    services.stopService()
    await background.cancel_all()
    await executor.close()
    forker.close()
