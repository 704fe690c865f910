"""Bounds costly work in such a way that one client cannot keep the others waiting."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from weakref import WeakValueDictionary


class ClientLimiter:
    def __init__(self, in_all: int, per_client: int) -> None:
        self._all = asyncio.Semaphore(in_all)
        self._per_client = per_client
        self._clients: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()

    @asynccontextmanager
    async def take(self, client: str) -> AsyncIterator[None]:
        own = self._clients.setdefault(client, asyncio.Semaphore(self._per_client))
        async with own, self._all:
            yield
