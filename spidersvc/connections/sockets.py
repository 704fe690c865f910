"""Staying within the number of files that a process may have open."""

import logging
import resource
from contextlib import suppress

from scrapy.settings import BaseSettings

logger = logging.getLogger(__name__)

_FILES_BESIDE_SOCKETS = 80


def limits_that_fit(settings: BaseSettings) -> tuple[int, int]:
    """The most requests and open hosts: those of the settings, or fewer if need be.

    The process's own limit is raised first, as far as the system allows; macOS starts with 256.
    """
    requests, hosts = settings.getint("CONCURRENT_REQUESTS"), settings.getint("MAX_OPEN_HOSTS")
    per_host = min(settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN"), requests)
    # A request that is connecting has up to two more: its lookup, or a second address's socket.
    needed = hosts * per_host + 2 * requests
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = needed + _FILES_BESIDE_SOCKETS
    if 0 <= soft < wanted:
        with suppress(ValueError, OSError):
            allowed = wanted if hard < 0 else min(wanted, hard)
            resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
            soft = allowed
    if not 0 <= soft < wanted:
        return requests, hosts
    share = (soft - _FILES_BESIDE_SOCKETS) / needed
    requests, hosts = max(1, int(requests * share)), max(1, int(hosts * share))
    logger.warning(
        "Only %d files may be open (ulimit -n), so at most %d connections and %d hosts are used",
        *(soft, requests, hosts),
    )
    return requests, hosts
