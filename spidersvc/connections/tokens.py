"""A login's tokens, which a site may repeat in its pages and links, and which no file is to have.

Whatever is read from an answer has a blot in each token's place, so that is all that the journal
and the results know. The token is put back only as a request is sent.
"""

import pickle
import re
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeVar
from urllib.parse import quote, unquote

from spidersvc.protocol.cookie_files import SavedLogin
from spidersvc.protocol.urls import origin_of

_SECRET_NAME = re.compile(r"token|auth|sess|sid|jwt|[cx]srf|secret|api-?key", re.IGNORECASE)
_TOKEN = re.compile(r"(?=.*\d)[\w.~+/=%|:-]{12,}", re.ASCII)
# Long, with digits among its letters, and no UUID, which more often names a record.
_RANDOM = re.compile(r"(?!.{8}-.{4}-)(?=.{26})(?:.*?\d[a-z]){3}", re.IGNORECASE)
_JWT = re.compile(r"eyJ[\w-]+\.[\w-]+\.[\w-]+", re.ASCII)
_IN_JSON = re.compile(r'"([\w-]+)"\s*:\s*"([^"]*)"')
_BLOT = re.compile(r"x0x([0-9a-f]{7})x+0")
_MOST_RENEWED = 64  # Some sites renew a cookie with each answer. Pages have only the latest ones.

T = TypeVar("T")


class Token(NamedTuple):
    domain: str  # as a cookie has it. A header's is empty, as it is for all listed sites.
    name: str
    value: str


class Tokens:
    def __init__(self) -> None:
        self._by_number: dict[str, Token] = {}
        self._blots: dict[bytes, bytes] = {}  # by value
        self._renewed: deque[bytes] = deque()

    def __bool__(self) -> bool:
        return bool(self._blots)

    def add(self, found: Iterable[Token], is_renewal: bool = False) -> None:
        """Takes those that look like secrets. Any other value may as well be a page's text."""
        for domain, name, value in found:
            if _TOKEN.fullmatch(value) and (_SECRET_NAME.search(name) or _RANDOM.match(value)):
                plain = unquote(value)
                once = quote(plain, safe="")  # A link within a link's query is encoded twice.
                for form, spelt in enumerate((value, plain, quote(plain), once, quote(once))):
                    self._add(Token(domain, f"{name} {form}", spelt), is_renewal)

    def _add(self, token: Token, is_renewal: bool) -> None:
        value = token.value.encode()
        if value in self._blots or not _TOKEN.fullmatch(token.value):
            return
        # By its name, so that a URL stays the same when a job is resumed with a newer login.
        number = _number(token[:2])
        if number in self._by_number:
            number = _number(token)
        self._by_number[number] = token
        self._blots[value] = f"x0x{number}".ljust(len(value) - 1, "x").encode() + b"0"
        if is_renewal:
            self._renewed.append(value)
            if len(self._renewed) > _MOST_RENEWED:
                del self._blots[self._renewed.popleft()]

    def blotted(self, data: bytes) -> bytes:
        """A blot is as long as its token, so lengths and offsets stay right."""
        for value, blot in self._blots.items():
            data = data.replace(value, blot)
        return data

    def blotted_within(self, thing: T) -> T:
        """In each string of an object, however deep."""
        return pickle.loads(self.blotted(pickle.dumps(thing))) if self else thing

    def restored(self, text: str, may_have: Callable[[Token], bool]) -> str:
        def token_for(blot: re.Match[str]) -> str:
            token = self._by_number.get(blot[1])
            return token.value if token and may_have(token) else blot[0]

        return _BLOT.sub(token_for, text)


def _number(parts: tuple[str, ...]) -> str:
    return f"{zlib.crc32(ascii(parts).encode()) >> 4:07x}"


def in_headers(headers: Iterable[str]) -> Iterator[Token]:
    for name, _, value in (header.partition(":") for header in headers):
        if name.strip().lower() == "cookie":
            yield from (Token("", *each.strip().partition("=")[::2]) for each in value.split(";"))
        else:
            yield Token("", name, value.strip().rpartition(" ")[2])  # "Bearer" is no secret.


def in_saved(login: SavedLogin) -> Iterator[Token]:
    yield from (Token(cookie.domain, cookie.name, cookie.value) for cookie in login.cookies)
    for origin, stored in login.storage.items():
        host = origin_of(origin).host
        for item in (*stored.get("localStorage", ()), *stored.get("sessionStorage", ())):
            yield Token(host, item["name"], item["value"])
            yield from (Token(host, *pair) for pair in _IN_JSON.findall(item["value"]))
        for place, value in enumerate(_JWT.findall(repr(stored))):
            yield Token(host, f"jwt {place}", value)
