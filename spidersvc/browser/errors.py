"""Why a page's scripts could not be run to their end."""


class NotRendered(Exception):
    """Its text is a sentence for the row."""


class TabLost(Exception):
    """The tab or its browser has crashed or been closed."""
