"""Count words on web pages and list a site's URLs."""

__version__ = "0.3.0"
