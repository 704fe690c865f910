"""What a page says about itself, by which the frontier tells pages from views and duplicates."""

from typing import TypedDict


class PageIdentity(TypedDict, total=False):
    canonical: str
    noindex: bool
