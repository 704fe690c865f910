"""A client for the service. It needs neither Scrapy nor Twisted."""

from spidersvc.client.client import Client
from spidersvc.client.errors import ServiceError, Unreachable

__all__ = ["Client", "ServiceError", "Unreachable"]
