"""Reading a cookies.txt or Playwright's storage state. No message repeats any of it."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from spidersvc.protocol.errors import BadInput
from spidersvc.protocol.text import printable
from spidersvc.protocol.urls import origin_of

FORMAT_VERSION = 1  # of what record-login adds to a storage state
_MAX_LENGTH = 5_000_000
_HTTP_ONLY = "#HttpOnly_"


class Cookie(NamedTuple):
    domain: str  # starts with a dot if it covers subdomains
    path: str
    secure: bool
    expires: float  # Unix time; 0 or less for a session cookie
    name: str
    value: str
    http_only: bool  # scripts cannot read it


class SavedLogin(NamedTuple):
    cookies: list[Cookie]
    storage: dict[str, dict[str, Any]]  # by origin, its entry in a storage state
    hosts: list[str]  # the sign-on hosts that took part, as `Origin.site`


def saved_login(text: str) -> SavedLogin:
    """Raises ValueError."""
    if len(text) > _MAX_LENGTH:
        raise ValueError(f"it is larger than the limit of {_MAX_LENGTH:,} bytes")
    text = text.lstrip("\ufeff \t\r\n")
    is_json = text.startswith(("{", "["))
    login = _from_json(text) if is_json else SavedLogin(_from_lines(text), {}, [])
    if not (login.cookies or login.storage):
        raise ValueError("it holds no cookie")
    return login


def covers(domain: str, host: str) -> bool:
    """Whether a cookie for `domain` is for a host, with or without `www.`."""
    if domain.lstrip(".").removeprefix("www.") == host.removeprefix("www."):
        return True
    return domain.startswith(".") and host.endswith(domain)


def read_cookie_file(name: str) -> str:
    """The file's text, once it is known to hold cookies. Raises BadInput."""
    try:
        with Path(name).expanduser().open(encoding="utf-8-sig") as file:
            saved_login(text := file.read(_MAX_LENGTH + 1))
    except UnicodeError:
        cause = "it is not UTF-8 text"
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or str(error)
    else:
        return text
    raise BadInput(printable(f"cookies_file: {name}: {cause}"), "cookies_file")


def login_of_state(state: dict[str, Any]) -> SavedLogin:
    """Browser extensions call a cookie's end `expirationDate`."""
    cookies = [
        Cookie(
            each["domain"].lower(),
            each.get("path") or "/",
            bool(each.get("secure")),
            float(each.get("expires") or each.get("expirationDate") or 0),
            str(each["name"]),
            str(each["value"]),
            bool(each.get("httpOnly")),
        )
        for each in state["cookies"]
    ]
    storage = {}
    for each in state.get("origins", ()):
        items = [*each.get("localStorage", ()), *each.get("sessionStorage", ())]
        if not all(isinstance(item["name"] + item["value"], str) for item in items):
            raise TypeError
        if each["origin"].startswith("http") and (items or each.get("indexedDB")):
            storage[origin_of(each["origin"]).text] = each
    hosts = [origin_of(f"https://{host}").site for host in state.get("login_hosts", ())]
    return SavedLogin(cookies, storage, hosts)


def _from_json(text: str) -> SavedLogin:
    try:
        state = json.loads(text)
        state = state if isinstance(state, dict) else {"cookies": state}
        if state.get("format_version", FORMAT_VERSION) == FORMAT_VERSION:
            return login_of_state(state)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise ValueError("it is JSON, but not a list of cookies or a storage state") from None
    raise ValueError("it was recorded by a newer spidersvc")


def _from_lines(text: str) -> list[Cookie]:
    cookies = []
    for number, line in enumerate(re.split(r"\r\n|\r|\n", text), 1):
        http_only = line.lstrip().startswith(_HTTP_ONLY)
        line = line.strip().removeprefix(_HTTP_ONLY)
        if not line or line.startswith("#"):
            continue
        # Editors turn the tabs into spaces, and drop the one before an empty value.
        fields = [*(line.split("\t") if "\t" in line else line.split(None, 6)), ""]
        if len(fields) < 7 or not re.fullmatch(r"(-?\d+(\.\d*)?)?", fields[4]):
            raise ValueError(
                f"line {number} is not a cookie in the Netscape format; export a cookies.txt from "
                "your browser, or give a Cookie line as a header"
            )
        domain, below, path, secure, expires, name, value = fields[:7]
        domain = "." * (below.upper() == "TRUE") + domain.lower().lstrip(".")
        is_secure = secure.upper() == "TRUE"
        cookies.append(Cookie(domain, path, is_secure, float(expires or 0), name, value, http_only))
    return cookies
