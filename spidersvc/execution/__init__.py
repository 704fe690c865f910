"""How jobs are run. All of it is plain asyncio, with no Twisted, so other hosts can use it."""
