"""Builds all parts of the service, and hands them to scrapyd's application."""

from collections.abc import Callable
from typing import Any

import scrapyd.app
import scrapyd.config
from scrapyd.scheduler import SpiderScheduler
from twisted.application.internet import TCPServer
from twisted.application.service import IServiceCollection

from spidersvc.execution.broker import Broker
from spidersvc.execution.executor import Executor
from spidersvc.execution.forker import Forker
from spidersvc.server import background, tasks
from spidersvc.server.api import accounts, pages, projects
from spidersvc.server.api import jobs as job_api
from spidersvc.server.api.access import Access
from spidersvc.server.api.endpoint import Intake
from spidersvc.server.api.events import Events, OpenStreams
from spidersvc.server.api.metrics import Metrics
from spidersvc.server.api.results import ResultFiles
from spidersvc.server.api.root import Root
from spidersvc.server.api.schedule import ReadList, Schedule
from spidersvc.server.api.site import ApiSite
from spidersvc.server.assignments import Assignments
from spidersvc.server.clients import Clients
from spidersvc.server.conclusion import Conclusion
from spidersvc.server.eggs import EggStorage
from spidersvc.server.jobs import Jobs
from spidersvc.server.launcher import Launcher
from spidersvc.server.options import Options
from spidersvc.server.queue import FairQueue, Poller
from spidersvc.server.store import Store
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


class Application:
    def __init__(self, options: Options, store: Store, make_executor: ExecutorFactory) -> None:
        forker = Forker(preload=[tasks.INTAKE, tasks.NOTICE])
        executor = make_executor(forker, Broker(options.per_host))
        streams = OpenStreams()
        clients = Clients(store, on_logout=streams.wake)
        jobs = Jobs(store, announce=streams.note)
        eggs = EggStorage(store)
        assignments = Assignments(options, jobs, eggs)
        queue = FairQueue(
            jobs, lambda: options.max_proc or executor.slots(), options.max_running_jobs
        )
        storage = {"spiderqueue": queue, "jobstorage": jobs, "eggstorage": eggs}
        config = _ScrapydConfig(**storage)
        scheduler, poller = SpiderScheduler(config), Poller(config)
        webhooks = Webhooks(store, jobs, clients, forker, options.allow_network)
        metrics = Metrics(jobs, clients, streams, queue.slots)
        on_done = [webhooks.send, metrics.count_ended]
        conclusion = Conclusion(jobs, executor, assignments, options.keep, on_done)
        launcher = Launcher(
            jobs, eggs, queue, poller, executor, assignments, conclusion, options.max_pages
        )

        access = Access(options, clients)
        intake = Intake(forker)
        rows = job_api.RowReader(executor, assignments)
        endpoints = {
            "register.json": accounts.Register(options, clients, access),
            "session.json": accounts.Session(options, clients, access),
            "addsecret.json": accounts.AddSecret(clients),
            "listclients.json": accounts.ListClients(clients, jobs),
            "revoke.json": accounts.Revoke(clients),
            "schedule.json": Schedule(
                eggs, forker, options, store, jobs, intake, webhooks, scheduler, launcher
            ),
            "readlist.json": ReadList(store, intake, options.max_request_size),
            "status.json": job_api.Status(jobs),
            "listjobs.json": job_api.ListJobs(jobs),
            "cancel.json": job_api.Cancel(jobs, launcher),
            "arguments.json": job_api.JobArguments(jobs),
            "rows.json": job_api.Rows(jobs, rows),
            "daemonstatus.json": job_api.DaemonStatus(jobs),
            "events": Events(jobs, streams, rows, access, options.max_streams),
            "results": ResultFiles(jobs, assignments, forker),
            "listprojects.json": projects.ListProjects(),
            "listspiders.json": projects.ListSpiders(eggs, forker),
            "listversions.json": projects.ListVersions(eggs, forker),
            "addversion.json": projects.AddVersion(eggs, forker, store, intake),
            "delversion.json": projects.DeleteVersion(eggs, forker),
            "delproject.json": projects.DeleteProject(eggs, forker),
            "metrics": metrics,
            "": pages.Home(),
            "web": pages.Web(),
            "assets": pages.Assets(),
        }
        root = Root(endpoints, access, clients)

        config = _ScrapydConfig(**storage, poller=poller, launcher=launcher, webroot=root)
        self._scrapyd = scrapyd.app.application(config).getComponent(IServiceCollection)
        # scrapyd's web server takes requests of any size, so ours replaces it.
        (stock,) = [each for each in self._scrapyd if isinstance(each, TCPServer)]
        stock.disownServiceParent()
        self.site = ApiSite(root, access, store, options.max_request_size)

        self.clients, self.access, self.eggs = clients, access, eggs
        self._forker, self._executor, self._launcher = forker, executor, launcher
        self._webhooks = webhooks
        self._upkeep = Upkeep(options, jobs, clients, eggs, launcher, forker)

    async def start(self) -> None:
        await self._executor.start()
        await self.clients.save(self.clients.admin)
        self._webhooks.resume()
        # What expired while the service was down is gone before the first request.
        await self._upkeep.expire()
        self._scrapyd.startService()
        background.start(self._upkeep.forever())

    async def stop(self) -> None:
        await self._launcher.drain()
        self._scrapyd.stopService()
        await background.cancel_all()
        await self._executor.close()
        self._forker.close()
