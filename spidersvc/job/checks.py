"""Refusing settings that make no sense, before any request."""

import math
import resource
from contextlib import suppress

from scrapy.settings import BaseSettings

from spidersvc.connections.guard import AddressGuard
from spidersvc.protocol.errors import BadInput

_COUNTS = (
    "CONCURRENT_REQUESTS",
    "CONCURRENT_REQUESTS_PER_DOMAIN",
    "MAX_OPEN_HOSTS",
    "DOWNLOAD_MAXSIZE",
)
_DURATIONS = (
    "HOST_IDLE_TIMEOUT",
    "DOWNLOAD_TIMEOUT",
    "READ_TIMEOUT",
    "RETRY_AFTER_MAX",
    "CRAWL_DELAY_MAX",
)
_SWITCHES = ("ROBOTSTXT_OBEY", "DOWNLOAD_VERIFY_CERTIFICATES", "ADDRESS_GUARD")
_FILES_BESIDE_SOCKETS = 64


def check_settings(settings: BaseSettings) -> None:
    for name in (*_COUNTS, *_DURATIONS):
        whole = name in _COUNTS
        with suppress(ValueError, TypeError):
            if 0 < (settings.getint(name) if whole else settings.getfloat(name)) < math.inf:
                continue
        kind = "whole number" if whole else "number"
        raise BadInput(f"{name}: should be a {kind} above 0, not {settings[name]!r}")
    for name in _SWITCHES:
        try:
            settings.getbool(name)
        except ValueError:
            raise BadInput(f"{name}: should be true or false, not {settings[name]!r}") from None
    if not (settings["USER_AGENT"] or "").isprintable():
        raise BadInput("USER_AGENT: should be one line of text")
    AddressGuard(settings.getlist("ALLOWED_NETWORKS"))
    _make_room_for_sockets(settings)


def _make_room_for_sockets(settings: BaseSettings) -> None:
    """Without it, pages would fail for want of file descriptors; macOS starts with 256."""
    per_host = settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN")
    in_all = settings.getint("CONCURRENT_REQUESTS")
    needed = settings.getint("MAX_OPEN_HOSTS") * min(per_host, in_all) + 2 * in_all
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = needed + _FILES_BESIDE_SOCKETS
    if 0 <= soft < wanted:
        with suppress(ValueError, OSError):
            resource.setrlimit(
                resource.RLIMIT_NOFILE, (wanted if hard < 0 else min(wanted, hard), hard)
            )
