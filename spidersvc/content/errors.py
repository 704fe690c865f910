"""Why a page has no counts."""


class Unreadable(Exception):
    """The page arrived, but its text cannot be had. The message is a sentence with the cause."""
