"""What a job is to do, checked in full before anything is created or requested."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from scrapy.settings import BaseSettings

from spidersvc.archive.built import located
from spidersvc.archive.handler import go_offline
from spidersvc.archive.index import Archive
from spidersvc.connections.credentials import Credentials
from spidersvc.connections.headers import default_headers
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
    credentials: Credentials
    archive: Archive | None
    list_notes: list[str]  # for the user: what was read from each list file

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
        given.check_password()
        check_settings(settings)
        proxies = Proxies(given.proxy)
        notes: list[str] = []
        arguments = with_files_read(given, notes.append)
        has_private_headers = bool(default_headers(settings, None)[1])
        credentials = Credentials.of(arguments, has_private_headers)
        archive = Archive(arguments.archive) if arguments.archive else None
        if arguments.folder:
            arguments = located(arguments)
        if arguments.is_offline:
            go_offline(settings, arguments)
        return cls(spider, arguments, settings, proxies, credentials, archive, notes)
