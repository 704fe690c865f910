"""The event stream, kept open across dropped connections and restarts of the service."""

import json
from collections.abc import Iterable, Iterator

import requests

from spidersvc.client.connection import CONNECT_SECONDS, ServiceConnection
from spidersvc.protocol.jobs import PING_SECONDS, Event


def parse(chunks: Iterable[bytes]) -> Iterator[Event]:
    """Yields whole events only: one that is cut short is dropped."""
    rest = b""
    for chunk in chunks:
        *blocks, rest = (rest + chunk).split(b"\n\n")
        for block in blocks:
            fields = dict(line.partition(b": ")[::2] for line in block.split(b"\n"))
            if b"data" in fields:
                yield Event(fields[b"event"].decode(), json.loads(fields[b"data"]))


def follow(connection: ServiceConnection, job: str | None, rows: bool) -> Iterator[Event]:
    positions: dict[str, int] = {}
    # The end time of each `done` yielded: the service repeats it on every new connection.
    told: dict[str, str] = {}
    while True:
        after = [f"{name}:{position}" for name, position in positions.items()]
        try:
            with connection.send(
                "GET",
                "events",
                params={"job": job, "rows": str(rows).lower(), "after": after},
                stream=True,
                timeout=(CONNECT_SECONDS, 3 * PING_SECONDS),
            ) as reply:
                for event in parse(reply.iter_content(None)):
                    name, data = event
                    if name == "rows":
                        positions[data["job"]] = data["next"]
                    elif name == "state":
                        told.pop(data["id"], None)
                    elif name == "done":
                        positions.pop(data["id"], None)
                        if told.get(data["id"]) == data["end_time"]:
                            continue
                        told[data["id"]] = data["end_time"]
                    yield event
                    if job and name == "done":
                        return
            raise requests.ConnectionError("it closed the event stream")
        except requests.RequestException as error:
            connection.pause_after(error)
