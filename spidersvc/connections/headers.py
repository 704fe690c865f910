"""The headers that the settings add to each request."""

from scrapy.http import Headers
from scrapy.settings import BaseSettings

Fields = dict[bytes, list[bytes]]

# Headers that are safe to send to any site. Any other may hold a cookie or a token.
PUBLIC = frozenset(
    b"Accept Accept-Encoding Accept-Language Cache-Control Dnt From Pragma User-Agent".split()
)


def default_headers(settings: BaseSettings, language: str | None) -> tuple[Fields, Fields]:
    """Two sets of headers: those for every host, and those for the listed sites alone."""
    headers = Headers({"User-Agent": settings["USER_AGENT"]})
    headers.update(settings.getdict("DEFAULT_REQUEST_HEADERS"))
    if language:
        headers["Accept-Language"] = language
    public = {name: values for name, values in headers.items() if name in PUBLIC}
    return public, {name: values for name, values in headers.items() if name not in PUBLIC}
