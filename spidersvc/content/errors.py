"""Why a page has no counts."""


class Unreadable(Exception):
    """The page arrived, but its text cannot be had. The message is a sentence with the cause."""

    kind = "unreadable"  # of the Failure


class NotText(Unreadable):
    """It began like a document, but is something else, such as an installer."""

    kind = "not_text"


class UnknownFormat(NotText):
    """It is a document, in a format that we cannot read."""

    kind = "format"
