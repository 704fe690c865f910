"""Scrapy's HTTP cache, without secrets and without bodies that were left unread."""

from scrapy import Request, Spider
from scrapy.downloadermiddlewares.httpcache import HttpCacheMiddleware
from scrapy.http import Response

from spidersvc.connections.headers import PUBLIC


class CacheMiddleware(HttpCacheMiddleware):
    def process_response(
        self, request: Request, response: Response, spider: Spider | None = None
    ) -> Request | Response:
        sets_cookie = b"Set-Cookie" in response.headers
        cut = "download_stopped" in response.flags and 200 <= response.status < 300
        # Never cache a cut body, or an answer that would differ with a cookie or a login.
        if cut or response.status == 401 or (sets_cookie and 300 <= response.status < 400):
            request.meta.pop("cached_response", None)
            return response
        headers = {name: request.headers[name] for name in PUBLIC.intersection(request.headers)}
        stored = response.replace() if sets_cookie else response
        stored.headers.pop(b"Set-Cookie", None)
        result = super().process_response(request.replace(headers=headers), stored)
        request.meta.pop("cached_response", None)
        return response if result is stored else result
