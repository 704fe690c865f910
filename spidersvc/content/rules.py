"""What to look for in a page, and where."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Rules:
    keywords: tuple[str, ...] = ()
    match: str = "substring"
    case_sensitive: bool = False
    ignore_accents: bool = False
    look_in: str = "text"
    select: str | None = None
    skip: str | None = None
    links: bool = False
