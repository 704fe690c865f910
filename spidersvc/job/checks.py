"""Refusing settings that make no sense, before any request."""

import math
from contextlib import suppress

from scrapy.settings import BaseSettings
from scrapy.utils.misc import load_object

from spidersvc.connections.guard import AddressGuard
from spidersvc.connections.transport.handler import CurlHandler
from spidersvc.connections.transport.tls import VERSIONS, check_authorities
from spidersvc.job.foreign_settings import refuse_foreign_settings
from spidersvc.protocol.errors import BadInput

_COUNTS = (
    "CONCURRENT_REQUESTS",
    "CONCURRENT_REQUESTS_PER_DOMAIN",
    "MAX_OPEN_HOSTS",
    "DOWNLOAD_MAXSIZE",
    "MEMORY_BUDGET",
)
_DURATIONS = (
    "HOST_IDLE_TIMEOUT",
    "DOWNLOAD_TIMEOUT",
    "READ_TIMEOUT",
    "RETRY_AFTER_MAX",
    "CRAWL_DELAY_MAX",
    "OUTAGE_WAIT",
    "RENDER_TIMEOUT",
)
_SWITCHES = (
    "ROBOTSTXT_OBEY",
    "DOWNLOAD_VERIFY_CERTIFICATES",
    "ADDRESS_GUARD",
    "COOKIES_ENABLED",
    "COMPRESSION_ENABLED",
    "FAST_PATH",
)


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
    for name in ("DOWNLOAD_TLS_MIN_VERSION", "DOWNLOAD_TLS_MAX_VERSION"):
        if settings[name] and settings[name] not in VERSIONS:
            raise BadInput(f"{name}: should be one of {', '.join(VERSIONS)}")
    check_authorities()
    AddressGuard(settings.getlist("ALLOWED_NETWORKS"))
    refuse_foreign_settings(settings)
    handler_class(settings)


def handler_class(settings: BaseSettings) -> type[CurlHandler]:
    """The one download handler, for both http and https, as a host's limits span the two."""
    named = settings.getdict("DOWNLOAD_HANDLERS")
    with suppress(ImportError, NameError, ValueError, TypeError):
        (handler,) = {load_object(named.get(scheme, CurlHandler)) for scheme in ("http", "https")}
        if issubclass(handler, CurlHandler):
            return handler
    raise BadInput(
        "DOWNLOAD_HANDLERS: another handler would not uphold the limits, the proxy and the "
        f"address guard. Name one subclass of {CurlHandler.__module__}.CurlHandler for both "
        "http and https"
    )
