"""Links to a page's other forms and neighbours, in its markup or in its headers."""

import re
from functools import lru_cache

_OTHER_PAGES = ("alternate", "amphtml", "next", "prev", "previous")
# Feeds and JSON repeat a page for programs.
_FOR_PEOPLE = re.compile(r"html|pdf|word|document|rtf|text/plain")


@lru_cache(maxsize=256)
def is_alternate(rel: str, label: str) -> bool:
    """Whether a link element or header leads to a page or document, by its `rel` and `type`."""
    relations = set(rel.lower().split())
    is_data = label and not _FOR_PEOPLE.search(label.lower())
    return not (relations.isdisjoint(_OTHER_PAGES) or "stylesheet" in relations or is_data)
