"""Checks of what users type as keywords, patterns and selectors. Each raises ValueError."""

import re
from typing import Any

# By how RE2's own message starts. {} is the piece of the pattern that it names.
_CAUSES = {
    "invalid perl operator": "{} is not supported: a pattern cannot look ahead or behind, and its "
    "only flags are (?i), (?s), (?m) and (?U). For whole words, use \\b",
    "invalid named capture group": "a pattern cannot look behind, and a group's name is one word",
    "invalid escape sequence": "{} is not supported: a pattern cannot refer back to a group, and "
    "writes a character's code like \\x{{e9}}. For a backslash itself, write \\\\",
    "missing )": "a ( is never closed. For the sign itself, write \\(",
    "unexpected )": "a ) closes nothing. For the sign itself, write \\)",
    "missing ]": "a [ is never closed. For the sign itself, write \\[",
    "trailing \\": "it ends with a backslash. For the sign itself, write \\\\",
    "no argument for repetition operator": "{} has nothing before it to repeat. For any text, "
    "write .* and for the sign itself, put \\ before it",
    "bad repetition operator": "{} repeats a repetition. For a sign itself, put \\ before it",
    "invalid repetition size": "{} must go from fewer to more, and to at most 1000",
    "invalid character class": "{} is neither a range from low to high nor a known class",
    "pattern too large": "it is too large. Split it into several",
}
_REGEX_SIGN = re.compile(r"[\\^$()[\]{}|+]|\.\*")


def compile_regex(pattern: str, typed: str | None = None, **settings: Any) -> Any:
    import re2

    options = re2.Options()
    options.log_errors = False
    for name, value in settings.items():
        setattr(options, name, value)
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        message = error.args[0].decode(errors="replace")
        plain = [words for start, words in _CAUSES.items() if message.startswith(start)]
        cause = plain[0].format(message.partition(": ")[2]) if plain else message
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
    """A regex; or wildcards up to the URL's end, if `*` is first or nothing else says regex."""
    if pattern.startswith("*") or ("*" in pattern and not _REGEX_SIGN.search(pattern)):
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
