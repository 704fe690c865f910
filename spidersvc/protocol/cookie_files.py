"""Reading a cookies.txt or Playwright's storage state. No message repeats any of it."""

import json
import re
from pathlib import Path
from typing import NamedTuple

from spidersvc.protocol.errors import BadInput
from spidersvc.protocol.text import printable

_MAX_LENGTH = 5_000_000
_HTTP_ONLY = "#HttpOnly_"


class Cookie(NamedTuple):
    domain: str  # starts with a dot if it covers subdomains
    path: str
    secure: bool
    expires: float  # Unix time; 0 or less for a session cookie
    name: str
    value: str


def cookies_in(text: str) -> list[Cookie]:
    """Raises ValueError."""
    if len(text) > _MAX_LENGTH:
        raise ValueError(f"it is larger than the limit of {_MAX_LENGTH:,} bytes")
    text = text.lstrip("\ufeff \t\r\n")
    cookies = _from_json(text) if text.startswith(("{", "[")) else _from_lines(text)
    if not cookies:
        raise ValueError("it holds no cookie")
    return cookies


def read_cookie_file(name: str) -> str:
    """The file's text, once it is known to hold cookies. Raises BadInput."""
    try:
        with Path(name).expanduser().open(encoding="utf-8-sig") as file:
            cookies_in(text := file.read(_MAX_LENGTH + 1))
    except UnicodeError:
        cause = "it is not UTF-8 text"
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or str(error)
    else:
        return text
    raise BadInput(printable(f"cookies_file: {name}: {cause}"), "cookies_file")


def _from_json(text: str) -> list[Cookie]:
    """Browser extensions export the list alone, and call the end `expirationDate`."""
    try:
        state = json.loads(text)
        return [
            Cookie(
                each["domain"].lower(),
                each.get("path") or "/",
                bool(each.get("secure")),
                float(each.get("expires") or each.get("expirationDate") or 0),
                str(each["name"]),
                str(each["value"]),
            )
            for each in (state["cookies"] if isinstance(state, dict) else state)
        ]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise ValueError("it is JSON, but not a list of cookies or a storage state") from None


def _from_lines(text: str) -> list[Cookie]:
    cookies = []
    for number, line in enumerate(re.split(r"\r\n|\r|\n", text), 1):
        line = line.strip().removeprefix(_HTTP_ONLY)
        if not line or line.startswith("#"):
            continue
        # Editors turn the tabs into spaces, and drop the one before an empty value.
        fields = [*(line.split("\t") if "\t" in line else line.split(None, 6)), ""]
        if len(fields) < 7 or not re.fullmatch(r"-?[\d.]*", fields[4]):
            raise ValueError(
                f"line {number} is not a cookie in the Netscape format; export a cookies.txt from "
                "your browser, or give a Cookie line as a header"
            )
        domain, below, path, secure, expires, name, value = fields[:7]
        domain = "." * (below.upper() == "TRUE") + domain.lower().lstrip(".")
        cookies.append(
            Cookie(domain, path, secure.upper() == "TRUE", float(expires or 0), name, value)
        )
    return cookies
