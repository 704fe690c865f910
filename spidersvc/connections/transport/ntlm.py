"""Logging in with NTLM, which the libcurl in pycurl's wheels is built without."""

import re
from base64 import b64decode, b64encode
from collections.abc import Awaitable, Callable

import spnego
from scrapy.http import Response
from spnego.exceptions import SpnegoError

_CHALLENGE = re.compile(rb"\bNTLM +([\w+/]+=*)", re.IGNORECASE)


async def with_ntlm(login: bytes, send: Callable[[bytes], Awaitable[Response]]) -> Response:
    """`send` makes the request with that Authorization header, each time on the same connection."""
    user, _, password = login.decode(errors="replace").partition(":")
    client = spnego.client(
        user, password, protocol="ntlm", options=spnego.NegotiateOptions.use_ntlm
    )
    response = await send(b"NTLM " + b64encode(client.step() or b""))
    challenge = _CHALLENGE.search(b", ".join(response.headers.getlist("WWW-Authenticate")))
    if response.status != 401 or not challenge:
        return response
    try:
        answer = client.step(b64decode(challenge[1]))
    except (SpnegoError, ValueError):
        return response
    return await send(b"NTLM " + b64encode(answer or b""))
