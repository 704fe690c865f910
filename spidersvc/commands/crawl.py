"""`scrapy crawl`, with arguments checked before anything starts and with our exit codes."""

import argparse
import sys

from scrapy.commands import crawl as stock

from spidersvc.job.job import Job, JobFailed
from spidersvc.job.resume import resume_command
from spidersvc.job.run import crawl
from spidersvc.protocol.arguments import MODELS
from spidersvc.protocol.errors import BadInput, ExitCode
from spidersvc.protocol.text import printable


def _say(line: str) -> None:
    print(f"spidersvc: {printable(line)}", file=sys.stderr)


class Command(stock.Command):
    _job: Job | None = None

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        super().process_options(args, opts)
        if len(args) == 1 and args[0] in MODELS:
            assert self.settings is not None
            try:
                self._job = Job(args[0], opts.spargs, self.settings)
            except (BadInput, JobFailed) as error:
                _say(str(error))
                sys.exit(ExitCode.BAD_INPUT if isinstance(error, BadInput) else ExitCode.FAILED)
            except KeyboardInterrupt:
                sys.exit(ExitCode.INCOMPLETE)

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        if not (job := self._job):
            super().run(args, opts)
            return
        assert self.crawler_process
        crawler = self._create_crawler(args[0])
        self.exitcode = crawl(job, self.crawler_process, crawler, _job=opts.spargs.get("_job"))
        if job.error:
            _say(job.error)
        if job.summary:
            _say(f"{job.summary['rows']:,} rows are in {job.out}")
        if job.resumable:
            out = [] if job.arguments.out else ["-a", f"out={job.out}"]
            command = resume_command(["scrapy", "crawl", *sys.argv[1:], *out])
            _say(f"incomplete; resume with: {command}")
