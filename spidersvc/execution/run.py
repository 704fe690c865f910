"""Running one job in this process, from its arguments to its exit code."""

import gc
import os
import signal
from collections.abc import Callable, Mapping
from importlib import import_module
from time import monotonic
from typing import Any

from scrapy.crawler import AsyncCrawlerProcess, Crawler, CrawlerProcessBase
from scrapy.settings import Settings
from scrapy.spiderloader import get_spider_loader
from scrapy.utils.misc import load_object

from spidersvc.job.job import Job
from spidersvc.protocol.arguments import MODELS
from spidersvc.protocol.errors import BadInput, ExitCode
from spidersvc.spiders.base import JobSpider
from spidersvc.spiders.components import COMPONENTS

# A second Ctrl-C exits without result files. Within these seconds it counts as the first one.
_IMPATIENT_AFTER = 1.5


def project_settings(overrides: Mapping[str, Any] | None = None) -> Settings:
    """spidersvc's settings, or SCRAPY_SETTINGS_MODULE's. Any scrapy.cfg nearby is ignored."""
    settings = Settings()
    settings.setmodule(os.environ.get("SCRAPY_SETTINGS_MODULE", "spidersvc.settings"), "project")
    settings.setdict(dict(overrides or {}), "cmdline")
    return settings


def job_spider(name: str, settings: Settings) -> type[JobSpider] | None:
    """The project's spider of that name, if it is one of ours or a subclass."""
    loader = get_spider_loader(settings)
    spider = loader.load(name) if name in loader.list() else None
    return spider if spider and issubclass(spider, JobSpider) else None


def open_job(name: str, values: Mapping[str, Any], settings: Settings) -> Job:
    """Raises BadInput or JobFailed."""
    if not (spider := job_spider(name, settings)):
        raise BadInput(f"the project has no spider {name!r}")
    return spider.open_job(values, settings)


def crawl(job: Job, process: CrawlerProcessBase, crawler: Crawler, **attributes: Any) -> int:
    first: list[float] = []

    def stop(number: int, frame: object) -> None:
        first.append(monotonic())
        if first[-1] - first[0] > _IMPATIENT_AFTER:
            os._exit(ExitCode.INCOMPLETE)
        job.control.stop()

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
            signal.signal(number, stop)
    # What exists by now lives until the end, and the collector need not walk it again and again.
    gc.freeze()
    gc.set_threshold(20_000, 20, 20)
    gc.enable()
    try:
        process.crawl(crawler, job=job, **attributes)
        process.start(install_signal_handlers=False)
    finally:
        job.close()
    return job.exit_code


def run_opened(
    job: Job, settings: Settings, connect: Callable[[Crawler], None] | None = None
) -> int:
    process = AsyncCrawlerProcess(settings)
    crawler = process.create_crawler(job.spider)
    if connect:
        connect(crawler)
    return crawl(job, process, crawler)


def preload() -> None:
    """Import what a job will need, for a process that forks jobs. No reactor is installed."""
    settings = project_settings(COMPONENTS)
    for name in (
        "SCHEDULER",
        "DOWNLOADER",
        "ITEM_PROCESSOR",
        "LOG_FORMATTER",
        "TWISTED_DNS_RESOLVER",
        "ASYNCIO_EVENT_LOOP",
    ):
        load_object(settings[name])
    for name in ("DOWNLOADER_MIDDLEWARES", "SPIDER_MIDDLEWARES", "ITEM_PIPELINES", "EXTENSIONS"):
        for path in settings[f"{name}_BASE"]:
            load_object(path)
    import_module("spidersvc.content.matching.literals")
    import_module("spidersvc.content.html.reading")
    import_module("warcio")
    for spider, model in MODELS.items():
        import_module(f"spidersvc.spiders.{spider}")
        model.model_rebuild()
