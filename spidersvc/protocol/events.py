"""What a running job reports."""

from typing import NotRequired, TypedDict


class Download(TypedDict):
    url: str
    bytes: int  # as sent, so before any inflating
    percent: float | None  # None when the server gave no length
    seconds: float


class Pause(TypedDict):
    host: str
    seconds: float  # left of what its Retry-After asked for, or of our patience in an outage
    outage: NotRequired[bool]
    slowed: NotRequired[bool]  # then `seconds` is the gap between its requests


class Pictures(TypedDict):
    done: int  # distinct pictures and scanned pages that this run has read
    found: int


class Progress(TypedDict):
    done: int  # rows so far, the failed ones included
    found: int  # URLs known so far; `done` reaches it when the job ends
    failed: int
    fetched: int  # rows for which a request was made
    matches: int
    depth: int | None  # the deepest level reached; None in `search`
    rate: float  # pages per second, over the last few seconds
    elapsed: float
    downloads: list[Download]  # the slowest first
    pictures: NotRequired[Pictures]  # once there are any
    pauses: NotRequired[list[Pause]]  # only while there are any
    # If one family of URLs makes up most of the crawl: its pattern for `exclude`, and its size.
    dominant: NotRequired[tuple[str, int]]
