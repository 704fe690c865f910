"""What one robots.txt allows, by RFC 9309."""

import re
from dataclasses import dataclass

from protego import Protego

from spidersvc.connections.errors import Disallowed, FetchError

# The RFC asks for at least 500 KiB.
MAX_BYTES = 512 * 1024

_AGENT_LINE = re.compile(
    r"(?:^|(?<=\r))([ \t]*user[- ]?agents?[ \t]*[: ][ \t]*)([\w-]+)[^\r\n]*", re.I | re.M
)


def product_token(user_agent: str) -> str:
    """Our name in robots.txt: `mybot` in `mybot/1.0` and `(compatible; mybot/1.0)`."""
    found = re.search(r"compatible; *([\w-]+)/", user_agent) or re.match(r"\s*([\w-]+)", user_agent)
    return found[1] if found else "*"


@dataclass(frozen=True, slots=True)
class RobotsRules:
    parsed: Protego | None = None
    token: str = ""
    # If set, no URL of the origin is fetched, and this is why.
    barrier: FetchError | None = None
    crawl_delay: float = 0.0
    sitemaps: tuple[str, ...] = ()
    size: int = 0

    @classmethod
    def parse(cls, body: bytes, token: str) -> "RobotsRules":
        if len(body) > MAX_BYTES:
            body = body[: body.rfind(b"\n", 0, MAX_BYTES) + 1]
        # The RFC compares whole product names. Protego would take `spider` for `spidersvc`, and
        # would not know `spidersvc/1.0`.
        text = _AGENT_LINE.sub(
            lambda line: line[1] + (token if line[2].lower() == token.lower() else "(another)"),
            body.decode("utf-8-sig", "ignore"),
        )
        parsed = Protego.parse(text)
        delay = parsed.crawl_delay(token) or 0.0
        return cls(parsed, token, None, delay, tuple(parsed.sitemaps), len(body))

    def refusal(self, url: str) -> FetchError | None:
        if self.barrier:
            return self.barrier.again()
        if self.parsed and not self.parsed.can_fetch(url, self.token):
            return Disallowed("The site's robots.txt disallows it.")
        return None


ALLOW_ALL = RobotsRules()
