"""Why a page's scripts could not be run to their end."""

from spidersvc.evidence.rendering import Trouble


class NotRendered(Exception):
    """Its text is a sentence for the row."""

    def __init__(self, cause: str, trouble: Trouble = "failed") -> None:
        super().__init__(cause)
        self.trouble = trouble


class TabLost(Exception):
    """The tab or its browser has crashed or been closed."""
