"""The least that a Python crawler with our parsers can do. Arguments: URL KEYWORD CONNECTIONS."""

import asyncio
import sys

import aiohttp
import uvloop
from ada_url import URL, join_url
from selectolax.lexbor import LexborHTMLParser

start, keyword, connections = sys.argv[1:]
site = URL(start).origin + "/"
seen, counts = {start}, {}


def read(url, body, queue):
    tree = LexborHTMLParser(body)
    for href in {(a.attrs.get("href") or "").partition("#")[0] for a in tree.tags("a")}:
        try:
            link = join_url(url, href)
        except ValueError:
            continue
        if link.startswith(site) and link not in seen:
            seen.add(link)
            queue.put_nowait(link)
    tree.strip_tags(["script", "style"])
    counts[url] = tree.body.text().lower().count(keyword)


async def work(session, queue):
    while True:
        url = await queue.get()
        try:
            async with session.get(url) as response:
                if response.status == 200 and response.content_type == "text/html":
                    read(url, await response.read(), queue)
        finally:
            queue.task_done()


async def main():
    queue = asyncio.Queue()
    queue.put_nowait(start)
    async with aiohttp.ClientSession() as session, asyncio.TaskGroup() as group:
        workers = [group.create_task(work(session, queue)) for _ in range(int(connections))]
        await queue.join()
        for worker in workers:
            worker.cancel()
    print(len(counts), sum(counts.values()))


uvloop.run(main())
