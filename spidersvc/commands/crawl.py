"""`scrapy crawl`, with arguments checked before anything starts and with our exit codes."""

import argparse
import os
import sys
from collections import defaultdict

from scrapy.commands import crawl as stock
from scrapy.crawler import Crawler
from scrapy.extensions.feedexport import FeedExporter

from spidersvc.execution.run import crawl, job_spider
from spidersvc.job.job import Job, JobFailed
from spidersvc.job.resume import hide_secrets_from_process_list, resume_command
from spidersvc.protocol.arguments import Arguments
from spidersvc.protocol.errors import BadInput, ExitCode
from spidersvc.protocol.logins import PASSWORD_VARIABLE
from spidersvc.protocol.text import printable
from spidersvc.results.log import passage_lines
from spidersvc.results.wording import closing_lines


def _say(line: str) -> None:
    print(f"spidersvc: {printable(line)}", file=sys.stderr)


def _repeated(pairs: list[str], model: type[Arguments]) -> dict[str, list[str]]:
    """Scrapy would keep only the last `-a keyword=...`, and so lose the others without a word."""
    values = defaultdict(list)
    for name, _, value in (pair.partition("=") for pair in pairs):
        values[name].append(value)
    repeatable = {name for name, usage in model.usages().items() if usage.repeatable}
    return {name: given for name, given in values.items() if name in repeatable and len(given) > 1}


def _feed_failed(crawler: Crawler) -> bool:
    """Whether a feed export failed. Scrapy only logs that, and would exit with 0."""
    exporter = crawler.get_extension(FeedExporter)
    stats = crawler.stats.get_stats()
    stored = sum(count for name, count in stats.items() if "feedexport/success_count" in name)
    due = sum(feed["store_empty"] for feed in exporter.feeds.values()) if exporter else 0
    return stored < due or any("feedexport/failed_count" in name for name in stats)


class Command(stock.Command):
    _job: Job | None = None

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        hide_secrets_from_process_list()
        pairs = list(opts.spargs)
        super().process_options(args, opts)
        assert self.settings is not None
        if len(args) == 1 and (spider := job_spider(args[0], self.settings)):
            values = opts.spargs | _repeated(pairs, spider.arguments_model)
            if password := os.environ.pop(PASSWORD_VARIABLE, None):
                values = {"login_password": password} | values if "login_user" in values else values
            try:
                self._job = spider.open_job(values, self.settings)
            except (BadInput, JobFailed) as error:
                _say(str(error))
                sys.exit(ExitCode.BAD_INPUT if isinstance(error, BadInput) else ExitCode.FAILED)
            except KeyboardInterrupt:
                sys.exit(ExitCode.INCOMPLETE)

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        assert self.crawler_process
        if not (job := self._job):
            known = self.crawler_process.spider_loader.list()
            if len(args) == 1 and args[0] not in known:
                _say(f"unknown spider {args[0]!r}; the spiders are {', '.join(known)}")
                sys.exit(ExitCode.BAD_INPUT)
            super().run(args, opts)
            return
        for note in job.list_notes:
            _say(note)
        crawler = self._create_crawler(args[0])
        self.exitcode = crawl(job, self.crawler_process, crawler, _job=opts.spargs.get("_job"))
        if job.control.error:
            _say(job.control.error)
        if summary := job.recorder.summary:
            lines = closing_lines(
                summary, "scrapy", [str(job.out)], passage_lines(job.out, summary)
            )
            for line in (*lines, f"results: {job.out}"):
                _say(line)
            if _feed_failed(crawler):
                _say("a feed could not be written; the log above has the cause")
                self.exitcode = ExitCode.FAILED
        if job.resumable:
            out = [] if job.arguments.out else ["-a", f"out={job.out}"]
            command = resume_command(["scrapy", "crawl", *sys.argv[1:], *out])
            _say(f"incomplete; resume with: {command}")
