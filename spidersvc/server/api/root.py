"""Our web root for scrapyd: checks the caller, and passes the request to its route's handler."""

import logging
from dataclasses import dataclass
from urllib.parse import unquote

from spidersvc.protocol.errors import BadInput
from spidersvc.server import background
from spidersvc.server.api.access import CHALLENGE, Access
from spidersvc.server.api.endpoint import Call, Endpoint, Reply
from spidersvc.server.api.replies import Refusal, encode
from spidersvc.server.api.site import ApiRequest
from spidersvc.server.clients import Clients

HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'; sandbox",
    "Cross-Origin-Resource-Policy": "same-origin",
    # With no-referrer, browsers would blank the Origin that we check.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}

log = logging.getLogger(__name__)


@dataclass
class Root:
    routes: dict[str, Endpoint]  # by the first part of the path
    access: Access
    clients: Clients

    def answer(self, request: ApiRequest) -> None:
        background.start(self._answer(request))

    async def _answer(self, request: ApiRequest) -> None:
        for name, value in HEADERS.items():
            request.setHeader(name, value)
        reply: Reply
        try:
            reply = await self._route(request)
        except Exception as error:
            refusal = _as_refusal(error)
            if request.startedWriting:
                request.loseConnection()
                return
            request.setResponseCode(refusal.code, refusal.phrase.encode())
            if refusal.code == 401 and self.access.wants_challenge(request):
                request.setHeader("WWW-Authenticate", CHALLENGE)
            reply = refusal.body()
        finally:
            request.release()
        if reply is not None and not request.is_lost:
            body = reply if isinstance(reply, bytes) else encode(reply)
            request.setHeader("Content-Type", "application/json")
            request.setHeader("Content-Length", str(len(body)))
            request.write(body)
            request.finish()

    async def _route(self, request: ApiRequest) -> Reply:
        self.access.check_host(request)
        # scrapyd-client doubles the slash after a target's URL.
        name, *path = map(unquote, request.path.decode("latin-1").lstrip("/").split("/"))
        route = self.routes.get(name)
        if not route or len(path) not in route.path_length:
            raise Refusal(404, "there is no such call")
        if not route.other_sites_may_link:
            self.access.check_origin(request)
        method = "GET" if request.method == b"HEAD" else request.method.decode("latin-1")
        if not (handler := route.handlers.get(method)):
            allowed = " ".join(route.handlers).replace("GET", "GET HEAD").split()
            request.setHeader("Allow", ", ".join(allowed))
            raise Refusal(405, f"this call takes {' or '.join(allowed)}")

        caller = self.access.caller(request)
        if caller:
            await self.clients.note_use(caller, self.access.credentials(request)[1])
        elif route.who != "anyone":
            raise Refusal(401, "give a client's ID and secret; register.json hands them out")
        if route.who == "admin" and not (caller and caller.is_admin):
            raise Refusal(403, "only the admin may do this")
        return await handler(Call(request, path, caller))


def _as_refusal(error: Exception) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if isinstance(error, BadInput):
        return Refusal(400, str(error), error.argument)
    if isinstance(error, OSError):
        log.error("A request failed: %s", error)
        return Refusal(503, f"the service is short of resources: {error.strerror or error}")
    log.error("A request failed", exc_info=error)
    return Refusal(500, "the service failed; its log has the cause")
