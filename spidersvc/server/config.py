"""scrapyd's config, which also carries the parts that our components share."""

import configparser
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path
from typing import Any

import scrapyd.config

from spidersvc.execution.executor import Assignment, Executor
from spidersvc.execution.forker import Forker
from spidersvc.protocol.errors import BadInput
from spidersvc.server.clients import Clients
from spidersvc.server.eggs import Eggs
from spidersvc.server.jobs import Job, Jobs
from spidersvc.server.options import Options
from spidersvc.server.queue import FairQueue
from spidersvc.server.store import Store
from spidersvc.server.webhooks import Webhooks

ExecutorFactory = Callable[[Options, Forker], Executor]


def read_file(path: Path) -> dict[str, str]:
    """The operator's options. A key that would have no effect is refused."""
    parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=["#"])
    try:
        parser.read_string(path.read_text(encoding="utf-8-sig"), source=path.name)
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None
    except (configparser.Error, UnicodeError) as error:
        raise BadInput(f"cannot read {path}: {' '.join(str(error).split())}") from None
    if parser.sections() != ["scrapyd"]:
        raise BadInput(f"{path} must have one section, [scrapyd]")
    known = [spec.key or name for name, spec in Options.specs().items()]
    for key in parser["scrapyd"]:
        if key not in known:
            raise BadInput(f"{path} has the unknown key {key}; the keys are {', '.join(known)}")
    return dict(parser["scrapyd"])


class Config(scrapyd.config.Config):
    """Reads no file but ours: stock scrapyd lets ~/.scrapyd.conf and any scrapy.cfg override it."""

    def __init__(self, options: Options, store: Store, make_executor: ExecutorFactory) -> None:
        super().__init__(values={})
        self.cp.read_string((files("spidersvc.server") / "scrapyd.conf").read_text())
        self.options, self.store = options, store
        self.forker = Forker()
        self.executor = make_executor(options, self.forker)
        self.clients = Clients(store)
        self.jobs = Jobs(store)
        self.eggs = Eggs(store)
        self.queue = FairQueue(self.jobs, self.slots, options.max_running_jobs)
        self.webhooks = Webhooks(store, self.jobs, self.clients, self.forker, options.allow_network)

    def slots(self) -> int:
        return self.options.max_proc or self.executor.slots()

    def task(self, job: Job) -> Assignment:
        settings: dict[str, Any] = {
            "CONCURRENT_REQUESTS_PER_DOMAIN": self.options.per_host,
            **dict(self.options.setting),
            **job.details.settings,
            "ADDRESS_GUARD": True,
            "ALLOWED_NETWORKS": self.options.allow_network,
        }
        egg = self.eggs.file(job.egg) if job.egg else None
        return Assignment(
            job.key, job.spider, self.jobs.folder(job), settings, self.options.proxy, egg
        )


# scrapyd builds these components several times over, and all must see the same state.


def spider_queue(config: Config, project: str) -> FairQueue:
    return config.queue


def job_storage(config: Config) -> Jobs:
    return config.jobs


def egg_storage(config: Config) -> Eggs:
    return config.eggs
