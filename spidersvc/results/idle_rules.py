"""Patterns and selectors that matched nothing, which is most often a typing error."""

from collections.abc import Iterator, Mapping
from typing import Any

from spidersvc.protocol.rows import Row


class IdleRules:
    def __init__(self, arguments: Mapping[str, Any]) -> None:
        self._patterns = []
        self._selectors: list[str] | None = None  # of `skip`; None until a web page was read
        for name in ("include", "exclude"):
            for pattern in arguments.get(name, ()):
                from spidersvc.protocol.patterns import compile_url_pattern

                self._patterns.append((name, pattern, compile_url_pattern(pattern)))

    def add(self, row: Row) -> None:
        if (here := row["unmatched_skip"]) is not None:
            so_far = here if self._selectors is None else self._selectors
            self._selectors = [selector for selector in so_far if selector in here]
        if self._patterns:
            self._patterns = [each for each in self._patterns if not each[2].search(row["url"])]

    def notices(self, finished: bool) -> Iterator[str]:
        so_far = "" if finished else " so far"
        for name, pattern, _ in self._patterns:
            yield f"The pattern to {name}, {pattern}, matched no URL{so_far}."
        for selector in self._selectors or ():
            yield f"The selector to leave out, {selector}, matched nothing on any page{so_far}."
