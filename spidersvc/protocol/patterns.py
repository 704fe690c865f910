"""Checks of what users type as keywords, patterns and selectors. Each raises ValueError."""

import re
from typing import Any


def compile_regex(pattern: str, typed: str | None = None, **settings: Any) -> Any:
    import re2

    options = re2.Options()
    options.log_errors = False
    for name, value in settings.items():
        setattr(options, name, value)
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace")
        raise ValueError(f"{typed or pattern!r} is not a valid RE2 pattern: {cause}") from None


def compile_keyword_regex(keyword: str, fold_case: bool, fold_accents: bool) -> tuple[Any, bool]:
    """A regex for folded text, and whether that text needs its word edges marked."""
    from spidersvc.protocol.letters import fold_letter_for_regex
    from spidersvc.protocol.regexes import rewrite

    compile_regex(keyword)
    pattern, marked = rewrite(
        keyword, lambda letter: fold_letter_for_regex(letter, fold_case, fold_accents)
    )
    # A line end in the text is the end of a block, which no match may cross.
    settings = {"never_nl": True, "never_capture": True, "max_mem": 32 << 20}
    return compile_regex(pattern, keyword, case_sensitive=not fold_case, **settings), marked


def compile_url_pattern(pattern: str) -> Any:
    """A regex; or, since no regex starts with `*`, wildcards over the whole URL if it does."""
    if pattern.startswith("*"):
        pattern = ".*".join(map(re.escape, pattern.split("*"))) + "$"
    return compile_regex(pattern)


def check_keywords(keywords: list[str], match: str) -> None:
    from spidersvc.protocol.letters import fold_keyword

    for keyword in keywords:
        if re.search("[\ud800-\udfff]", keyword):
            raise ValueError(f"{keyword!a} is not valid UTF-8")
        if not fold_keyword(keyword, fold_case=False, fold_accents=True):
            raise ValueError(f"{keyword!a} has only invisible characters or accents")
        if match == "regex":
            compile_keyword_regex(keyword, fold_case=True, fold_accents=False)


def check_selector(selector: str) -> None:
    from selectolax.lexbor import LexborHTMLParser, SelectolaxError

    try:
        LexborHTMLParser("<p>").css(selector)
    except (SelectolaxError, UnicodeError):
        raise ValueError(f"{selector!r} is not a valid CSS selector") from None
