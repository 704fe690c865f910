"""Scrapy's signals for a download in progress."""

from typing import Any, Self

from pydispatch import dispatcher
from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import StopDownload
from scrapy.http import Headers

from spidersvc.connections.transport.transfer import Head


class SignalObserver:
    def __init__(self, crawler: Crawler, request: Request) -> None:
        self._crawler, self._request = crawler, request
        self.stop: StopDownload | None = None  # what a receiver has raised

    @classmethod
    def if_heard(cls, crawler: Crawler, request: Request) -> Self | None:
        for signal in (signals.headers_received, signals.bytes_received):
            if any(dispatcher.getAllReceivers(crawler, signal)):
                return cls(crawler, request)
        return None

    def head(self, head: Head, length: int | None) -> bool:
        headers = Headers(head.headers)
        return self._send(signals.headers_received, headers=headers, body_length=length)

    def data(self, data: bytes) -> bool:
        return self._send(signals.bytes_received, data=data)

    def _send(self, signal: object, **details: Any) -> bool:
        for _, result in self._crawler.signals.send_catch_log(
            signal, request=self._request, spider=self._crawler.spider, **details
        ):
            if isinstance(raised := getattr(result, "value", None), StopDownload):
                self.stop = raised
        return self.stop is not None
