"""Patterns and selectors that matched nothing, which is most often a typing error."""

from collections.abc import Iterator, Mapping
from typing import Any

from spidersvc.protocol.rows import Row


class IdleRules:
    def __init__(self, arguments: Mapping[str, Any]) -> None:
        self._patterns = []
        for name in ("include", "exclude"):
            for pattern in arguments.get(name, ()):
                from spidersvc.protocol.patterns import compile_url_pattern

                self._patterns.append((name, pattern, compile_url_pattern(pattern)))

    def add(self, row: Row) -> None:
        if self._patterns:
            self._patterns = [each for each in self._patterns if not each[2].search(row["url"])]

    def notices(self, finished: bool) -> Iterator[str]:
        so_far = "" if finished else " so far"
        for name, pattern, _ in self._patterns:
            yield f"The pattern to {name}, {pattern}, matched no URL{so_far}."
