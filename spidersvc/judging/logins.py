"""Whether a login makes a difference to a page, and whether a redirect leads to a sign-on."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from spidersvc.judging import software
from spidersvc.judging.walls import is_log_in_address
from spidersvc.protocol.urls import origin_of, target_of

_LOG_IN = re.compile(software.LOG_IN_HEADINGS, re.I)
_LOG_OUT = re.compile(f"{software.ACTING_TEXTS}|{software.LOG_OUT}", re.I)
_SIGN_ON = re.compile(rf"{software.SINGLE_SIGN_ON}|authori[sz]e|/cas/|/adfs/", re.I)
_WAY_BACK = re.compile(r"=(?:/|https?:)")
# "Your session has ended" is a difference too, but a short one.
_MORE_THAN_A_NOTICE = 20  # words


class Shown(NamedTuple):
    """What one request for a page gave."""

    words: frozenset[str]  # without those that have digits, as times and tokens do
    offers_log_in: bool


def offers_log_in(labels: Iterable[str]) -> bool:
    """By the texts of a page's links and buttons."""
    texts = list(labels)
    return any(map(_LOG_IN.fullmatch, texts)) and not any(map(_LOG_OUT.match, texts))


def differs(with_login: Sequence[Shown], without: Sequence[Shown]) -> bool:
    """By the words that one side always has and the other never: a page may vary by itself."""

    def only_in(these: Sequence[Shown], those: Sequence[Shown]) -> frozenset[str]:
        always = frozenset.intersection(*(shown.words for shown in these))
        return always.difference(*(shown.words for shown in those))

    gained = only_in(with_login, without)
    if any(shown.offers_log_in for shown in with_login):
        return len(gained) > _MORE_THAN_A_NOTICE
    return bool(gained or only_in(without, with_login))


def may_start_sign_on(url: str) -> bool:
    """Its address speaks of logging in, or says where to go afterwards."""
    target = unquote(target_of(url))
    return _speaks_of_sign_on(url) or bool(_WAY_BACK.search(target))


def is_sign_on(url: str, site: str, has_cookies: bool) -> bool:
    """For a redirect from `site` to another host, whose cookies the login may have."""
    query = unquote(unquote(url.partition("?")[2]))
    leads_back = site in query or "SAMLRequest=" in query
    return _speaks_of_sign_on(url) + leads_back + has_cookies >= 2


def _speaks_of_sign_on(url: str) -> bool:
    address = origin_of(url).host + target_of(url).partition("?")[0]
    return is_log_in_address(url) or bool(_SIGN_ON.search(address))
