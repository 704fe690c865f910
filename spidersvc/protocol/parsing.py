"""How the arguments' values are split into lists and checked. A check raises ValueError."""

import re
from collections.abc import Iterable
from typing import Any

from pydantic import BeforeValidator, ValidationInfo

from spidersvc.protocol import approvals, gaps, limits, patterns, recheck
from spidersvc.protocol.cookie_files import saved_login
from spidersvc.protocol.urls import listed_identity

_URL_SEPARATOR = re.compile(r",?\s+|,(?=https?://)", re.IGNORECASE)
# An item of a list is one URL even with a space in it, unless another URL plainly follows.
_NEXT_URL = re.compile(r",?[\r\n]+|(?:,|,?(?<!\s)\s+)(?=https?://)", re.IGNORECASE)


def _split_on(
    separator: re.Pattern[str], in_item: re.Pattern[str] | None = None
) -> BeforeValidator:
    def split(value: Any) -> Any:
        if isinstance(value, str):
            parts: Iterable[str] = separator.split(value)
        elif isinstance(value, list | tuple) and all(isinstance(item, str) for item in value):
            parts = (part for item in value for part in (in_item or separator).split(item))
        else:
            return value
        return list(dict.fromkeys(filter(None, (part.strip("\ufeff").strip() for part in parts))))

    return BeforeValidator(split)


URLS = _split_on(_URL_SEPARATOR, _NEXT_URL)
LINES = _split_on(re.compile(r"[\r\n]+"))
WORDS = _split_on(re.compile(r"[\s,]+"))


def check_urls(urls: list[str]) -> list[str]:
    if len(urls) > limits.MAX_URLS:
        raise ValueError(f"{len(urls):,} URLs are more than the limit of {limits.MAX_URLS:,}")
    return urls


def check_keywords(keywords: list[str], info: ValidationInfo) -> list[str]:
    if len(keywords) > limits.MAX_KEYWORDS:
        raise ValueError(
            f"{len(keywords):,} keywords are more than the limit of {limits.MAX_KEYWORDS:,}"
        )
    for keyword in keywords:
        if len(keyword) > limits.MAX_KEYWORD_LENGTH:
            raise ValueError(
                f"{keyword[:30]!r}... is longer than {limits.MAX_KEYWORD_LENGTH:,} characters"
            )
    patterns.check_keywords(keywords, info.data.get("match", "substring"))
    return keywords


def join_selectors(value: Any) -> Any:
    return ", ".join(map(str, value)) or None if isinstance(value, list) else value


def check_selector(selector: str | None) -> str | None:
    if selector is not None:
        patterns.check_selector(selector)
    return selector


def check_headers(headers: list[str]) -> list[str]:
    for number, header in enumerate(headers, 1):
        if not re.fullmatch(
            r"[\w!#$%&'*+.^`|~-]+:[^\x00-\x08\x0a-\x1f\ud800-\udfff]*", header, re.A
        ):
            raise ValueError(f"number {number} should be written as Name: value")
    return headers


def check_cookies(text: str | None) -> str | None:
    if text:
        saved_login(text)
    return text


def check_login_page(url: str | None) -> str | None:
    return url and listed_identity(url.strip())


def check_causes(causes: list[str]) -> list[str]:
    gaps.check_causes(causes)
    return causes


def check_phrases(phrases: list[str]) -> list[str]:
    approvals.packed(approvals.approvals_in({"approve": phrases}))
    return phrases


def check_approvals(text: str | None) -> str | None:
    return approvals.packed(approvals.unpacked(text))


def check_recheck(text: str | None) -> str | None:
    if text:
        recheck.unpacked(text)
    return text


def check_language(language: str | None) -> str | None:
    if language and not re.fullmatch("[ -~]{1,200}", language := language.strip()):
        raise ValueError("write language tags on one line, like de-CH, de;q=0.8")
    return language


def check_patterns(given: list[str]) -> list[str]:
    for pattern in given:
        patterns.compile_url_pattern(pattern)
    return given


def check_domains(domains: list[str]) -> list[str]:
    from ada_url import check_url

    for domain in domains:
        if "*" in domain or not check_url(domain if "://" in domain else f"http://{domain}"):
            raise ValueError(f"{domain!r} is not a host name")
    return domains
