"""Durations, sizes and counts as users write them. Each raises ValueError."""

import re

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}
_BYTES = {"kb": 10**3, "mb": 10**6, "gb": 10**9, "tb": 10**12}


def _quantity(text: str, units: dict[str, int], example: str) -> float:
    found = re.fullmatch(r"(\d{1,12}(?:\.\d+)?) ?([a-z]+)", text.lower())
    if not found or found[2] not in units:
        raise ValueError(f"write it like {example}")
    if not float(found[1]):
        raise ValueError(f"give more than 0, like {example}")
    return float(found[1]) * units[found[2]]


def duration(text: str) -> float:
    seconds = _quantity(text, _SECONDS, "90s, 30m, 3h or 7d")
    if seconds > 3650 * _SECONDS["d"]:
        raise ValueError("it is more than ten years")
    return seconds


def size(text: str) -> int:
    return int(_quantity(text, _BYTES, "500kB, 64MB or 5GB"))


def count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise ValueError("give a whole number above 0")
    return int(text)
