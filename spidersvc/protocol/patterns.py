"""Checks of what users type as keywords, patterns and selectors. Each raises ValueError."""

import re
from typing import Any


def compile_regex(pattern: str) -> Any:
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace")
        raise ValueError(f"{pattern!r} is not a valid RE2 pattern: {cause}") from None


def compile_url_pattern(pattern: str) -> Any:
    """A regex; or, since no regex starts with `*`, wildcards over the whole URL if it does."""
    if pattern.startswith("*"):
        pattern = ".*".join(map(re.escape, pattern.split("*"))) + "$"
    return compile_regex(pattern)


def check_keywords(keywords: list[str], match: str) -> None:
    if match == "regex":
        for keyword in keywords:
            compile_regex(keyword)


def check_selector(selector: str) -> None:
    from selectolax.lexbor import LexborHTMLParser, SelectolaxError

    try:
        LexborHTMLParser("<p>").css(selector)
    except SelectolaxError:
        raise ValueError(f"{selector!r} is not a valid CSS selector") from None
