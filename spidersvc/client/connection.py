"""HTTP to the service, with retries."""

import random
import re
import time
from collections.abc import Callable
from typing import Any, TypeVar
from urllib.parse import urlsplit

import requests
from requests.auth import HTTPBasicAuth

from spidersvc.client.errors import ServiceError, Unreachable
from spidersvc.protocol.errors import BadInput

CONNECT_SECONDS = 10
REPLY_SECONDS = 300
LONGEST_PAUSE = 5.0
THIS_MACHINE = re.compile(r"(localhost|127(\.\d+)+|\[::1\])([:/]|$)")

T = TypeVar("T")
OnOutage = Callable[[str], None] | None


def server_url(text: str) -> str:
    """One spelling for each service. No scheme means https, except on this machine."""
    text = text.strip()
    if "://" not in text:
        text = f"{'http' if THIS_MACHINE.match(text) else 'https'}://{text}"
    try:
        parts = urlsplit(text)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise BadInput("server: give an http or https URL", "server")
    if "@" in parts.netloc:
        raise BadInput("server: leave the credentials out of the URL, and log in", "server")
    return f"{parts.scheme}://{parts.netloc.lower()}{parts.path.rstrip('/')}"


def _root_cause(error: BaseException) -> str:
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the connection broke"
    while inner := error.__cause__ or error.__context__:
        error = inner
    return getattr(error, "strerror", None) or str(error)


class ServiceConnection:
    def __init__(
        self,
        server: str,
        login: tuple[str, str] | None,
        patience: float,
        on_outage: OnOutage = None,
    ) -> None:
        self.server, self.patience = server_url(server), patience
        self._on_outage = on_outage
        self._session = requests.Session()
        if login:
            self._session.auth = HTTPBasicAuth(login[0].encode(), login[1].encode())
        self._answered = False
        self._down_since: float | None = None

    def close(self) -> None:
        self._session.close()

    def send(self, method: str, path: str, **options: Any) -> requests.Response:
        """One attempt."""
        options.setdefault("timeout", (CONNECT_SECONDS, REPLY_SECONDS))
        reply = self._session.request(
            method, f"{self.server}/{path}", allow_redirects=False, **options
        )
        if reply.status_code >= 300:
            with reply:
                raise self._refusal(reply)
        self._answered, self._down_since = True, None
        return reply

    def _refusal(self, reply: requests.Response) -> Exception:
        code = reply.status_code
        try:
            said = reply.json()
            return ServiceError(said["message"], code, said.get("argument"))
        except (ValueError, KeyError, TypeError):
            if code in (502, 503, 504):
                return requests.ConnectionError(f"its proxy answered {code}")
        if target := reply.headers.get("Location"):
            return ServiceError(f"{self.server} redirects to {target}; use that address", code)
        return ServiceError(f"{self.server} answered {code} {reply.reason}", code)

    def pause_after(self, error: requests.RequestException) -> None:
        """Wait before the next attempt, or give up. A server that never answered may be a typo."""
        message = f"cannot reach {self.server}: {_root_cause(error)}"
        first = self._down_since is None
        self._down_since = self._down_since or time.monotonic()
        down = time.monotonic() - self._down_since
        if not self._answered or down >= self.patience:
            self._down_since = None
            raise Unreachable(message) from error
        if first and self._on_outage:
            self._on_outage(message)
        # At random, so that the clients of a restarted service do not all come at once.
        time.sleep(min(0.2 + down / 2, LONGEST_PAUSE) * random.uniform(0.5, 1))

    def persist(self, attempt: Callable[[], T]) -> T:
        while True:
            try:
                return attempt()
            except requests.RequestException as error:
                self.pause_after(error)

    def call_once(self, method: str, path: str, fields: dict[str, Any]) -> Any:
        reply = self.send(method, path, **{"json" if method == "POST" else "params": fields})
        try:
            said = reply.json()
            del said["status"], said["node_name"]
        except (ValueError, KeyError, TypeError):
            raise ServiceError(f"{self.server} is not a spidersvc service") from None
        return said

    def call(self, method: str, path: str, /, **fields: Any) -> Any:
        return self.persist(lambda: self.call_once(method, path, fields))
