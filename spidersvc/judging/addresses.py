"""The parts of a URL that do not say which page it is: tracking, sessions, index files, `www.`."""

import re
from collections.abc import Collection
from dataclasses import replace
from functools import lru_cache

from spidersvc.evidence.page import PageContent
from spidersvc.judging import software
from spidersvc.protocol.urls import INDEX_FILE, origin_of, parameters_of, target_of

_PARAMETER = re.compile(r"([?&;])([^=?&;/#]+)=([^?&;#]*)")
_TRACKING = re.compile(software.TRACKING, re.IGNORECASE)
_SORTING = re.compile(software.SORTING, re.IGNORECASE)
_SESSIONS = re.compile(software.SESSIONS, re.IGNORECASE)
_MAYBE_SESSIONS = re.compile(software.MAYBE_SESSIONS, re.IGNORECASE)
_SESSION_VALUE = re.compile(software.SESSION_VALUE, re.IGNORECASE)
_SESSION_SEGMENT = re.compile(software.SESSION_SEGMENT)
_KNOWN = re.compile(
    rf"[?&;](?:{software.TRACKING}|{software.SESSIONS}|{software.MAYBE_SESSIONS})=", re.IGNORECASE
)
RANDOM = re.compile(r"[?&;]([\w.-]+)=((?=[^&;?#\n]*\d)[\w.%-]{8,}|[\w.%-]{20,})(?![^&;?#\n])")
PAGE_NUMBER = re.compile(r"/page/\d+/?$")
IDENTIFIER = re.compile(software.IDENTIFIERS, re.IGNORECASE)
PAGINATION = re.compile(software.PAGINATION, re.IGNORECASE)


def without_session(url: str, learned: Collection[str] = ()) -> str:
    """`learned` names the parameters that were seen to be this site's session IDs."""

    def is_session(name: str, value: str) -> bool:
        if _MAYBE_SESSIONS.fullmatch(name) and _SESSION_VALUE.fullmatch(value):
            return True
        return name in learned or bool(_SESSIONS.fullmatch(name))

    if "/(S(" in url:
        url = _SESSION_SEGMENT.sub("", url)
    return _without(
        url, {name for _, name, value in _PARAMETER.findall(url) if is_session(name, value)}
    )


def adds_token(url: str, other: str) -> bool:
    """Whether `other` is `url` with a session ID, or with a random value that chooses no page."""
    added = {name for name, _ in set(RANDOM.findall(other)) - set(RANDOM.findall(url))}
    if other == url or without_session(other, added) != url:
        return False
    return twin_key(without_session(other)) == twin_key(url)


def without_tracking(url: str) -> str:
    return _without(url, {name for name, _ in parameters_of(url) if _TRACKING.fullmatch(name)})


def unsorted(url: str) -> str:
    """The same part of a listing, in the site's usual order."""
    return _without(url, {name for name, _ in parameters_of(url) if _SORTING.fullmatch(name)})


def plain(url: str, learned: Collection[str]) -> str:
    return without_tracking(without_session(url, learned))


def _without(url: str, names: Collection[str]) -> str:
    if not names:
        return url
    address, mark, route = url.partition("#")
    path, _, query = address.partition("?")
    for name in names:
        path = re.sub(rf";{re.escape(name)}=[^;/]*", "", path)
    query = _PARAMETER.sub(lambda found: "" if found[2] in names else found[0], f"&{query}")[1:]
    return path + (query and f"?{query}") + mark + route


def cleaned(page: PageContent, site: str | None, learned: Collection[str]) -> PageContent:
    """With sessions and tracking taken out of the links to `site`, or out of all without one."""
    listed = "\n".join([url for url, _ in page.links])
    if not (learned or "/(S(" in listed or ("=" in listed and _KNOWN.search(listed))):
        return page
    links: dict[str, str] = {}
    tracked = [without_session(url, learned) for url in page.tracked]
    for url, text in page.links:
        if site is None or url.split("/", 3)[2].removeprefix("www.") == site:
            with_tracking = without_session(url, learned)
            if (url := without_tracking(with_tracking)) != with_tracking:
                tracked.append(with_tracking)
        links.setdefault(url, text)
    identity = page.identity.copy()
    if "actions" in identity:
        marked = identity["actions"]
        identity["actions"] = marked + [plain(url, learned) for url in marked]
    return replace(page, links=list(links.items()), tracked=tracked, identity=identity)


def _turns_page(name: str, value: str) -> bool:
    return bool(PAGINATION.fullmatch(name) and re.search(r"\d", value)) and value not in ("0", "1")


def is_later_part(url: str) -> bool:
    """Whether it asks for a listing's second page, or one after that."""
    return bool(PAGE_NUMBER.search(url.partition("?")[0])) or any(
        _turns_page(*each) for each in parameters_of(url)
    )


@lru_cache(maxsize=256)
def twin_key(url: str) -> str:
    """The same for URLs that may be one page. They are if their text is the same too."""
    path = target_of(url).partition("?")[0].partition(";")[0]
    key = origin_of(url).site + INDEX_FILE.sub("", path).rstrip("/").lower()
    if "?" not in url:
        return key
    choosing = [
        f"{name}={value}"
        for name, value in parameters_of(url)
        if _turns_page(name, value)
        or (IDENTIFIER.fullmatch(name) and not (len(value) >= 16 and RANDOM.match(f"?a={value}")))
    ]
    return "&".join([key, *sorted(choosing)])


def plainness(url: str, found_on: str | None) -> tuple[bool, int, bool, str]:
    """Of equally near twins, the least is the page: a listed one, and else the shortest."""
    moves = bool(found_on) and origin_of(url) != origin_of(found_on or url)
    return found_on is not None, len(target_of(url)), moves, url
