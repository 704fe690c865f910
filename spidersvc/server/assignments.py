"""A job of the service, as an executor is given it."""

from dataclasses import dataclass
from typing import Any

from spidersvc.execution.executor import Assignment
from spidersvc.server.eggs import EggStorage
from spidersvc.server.jobs import Jobs, ServiceJob
from spidersvc.server.options import Options


@dataclass
class Assignments:
    options: Options
    jobs: Jobs
    eggs: EggStorage

    def of(self, job: ServiceJob) -> Assignment:
        settings: dict[str, Any] = {
            "CONCURRENT_REQUESTS_PER_DOMAIN": self.options.per_host,
            **dict(self.options.setting),
            **job.details.settings,
            "ADDRESS_GUARD": True,
            "ALLOWED_NETWORKS": self.options.allow_network,
        }
        # The launcher lets no job crawl while its egg is outdated. Files for the rows that it
        # already has can be written by the installed project.
        egg = self.eggs.file(job.egg) if job.egg and not self.eggs.is_outdated(job.egg) else None
        folder = self.jobs.folder(job)
        return Assignment(job.key, job.spider, folder, settings, self.options.proxy, egg)
