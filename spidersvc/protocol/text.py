"""Making text from users and pages safe to show."""

import re

# The second form is a password with an unescaped / ? or #, which makes the URL invalid.
_CREDENTIALS = re.compile(
    r"^(?!mailto:)((?:[a-z][a-z0-9+.-]*:)?//|)(?:[^/?#]*@|[^/?#:\[]*:(?!\d*[/?#])[^@]*@)",
    re.IGNORECASE,
)
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# What a spreadsheet would take for the start of a formula.
FORMULA = r"""(?=['"]*[-=+@])"""
_GUARDED = re.compile(rf"(^\s*|;)'{FORMULA}")


def unguarded(stored: str) -> str:
    """A cell of one of our CSV files, without the apostrophes that keep it from being a formula."""
    return _GUARDED.sub(r"\1", stored)


def without_credentials(url: str) -> str:
    """Drop `user:password@` from a URL, even from one that does not parse."""
    return _CREDENTIALS.sub(r"\1", url, count=1) if "@" in url else url


def printable(text: str) -> str:
    """One line with nothing in it that a terminal would act on."""
    return _CONTROLS.sub(lambda found: " " if found[0].isspace() else "\ufffd", text)
