"""The shape of every JSON reply, refusals included."""

import asyncio
import json
import socket
from collections.abc import Iterable
from http import HTTPStatus
from itertools import islice
from typing import Any

NODE_NAME = socket.gethostname()


class Refusal(Exception):
    def __init__(self, code: int, message: str, argument: str | None = None) -> None:
        super().__init__(message)
        self.code, self.argument = code, argument
        self.phrase = HTTPStatus(code).phrase

    def body(self) -> bytes:
        return encode({"status": "error", "message": str(self), "argument": self.argument})


def encode(reply: dict[str, Any]) -> bytes:
    return json.dumps({"status": "ok", "node_name": NODE_NAME, **reply}).encode() + b"\n"


def with_json(reply: bytes, name: str, value: bytes) -> bytes:
    """An encoded reply with one more field, whose value is JSON already and may be large."""
    return b'%b, "%b": %b}\n' % (reply[:-2], name.encode(), value)


async def json_list(values: Iterable[Any]) -> bytes:
    """Encodes a long list piece by piece, so that other requests are served meanwhile."""
    pieces, rest = [], iter(values)
    while some := list(islice(rest, 200)):
        pieces.append(json.dumps(some)[1:-1])
        await asyncio.sleep(0)
    return f"[{', '.join(pieces)}]".encode()
