"""What a job is to do, checked in full before anything is created or requested."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from scrapy.settings import BaseSettings

from spidersvc.connections.proxies import Proxies
from spidersvc.job.checks import check_settings
from spidersvc.lists import with_files_read
from spidersvc.protocol.arguments import Arguments


@dataclass(frozen=True)
class JobSpec:
    spider: str
    arguments: Arguments  # with the entries of its list files
    settings: BaseSettings
    proxies: Proxies

    @classmethod
    def checked(
        cls,
        spider: str,
        model: type[Arguments],
        values: Mapping[str, Any],
        settings: BaseSettings,
        urls_required: bool,
    ) -> Self:
        """Raises BadInput."""
        given = model.parse(values, urls_required=urls_required)
        check_settings(settings)
        proxies = Proxies(given.proxy)
        return cls(spider, with_files_read(given), settings, proxies)
