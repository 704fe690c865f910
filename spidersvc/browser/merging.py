"""What a rendering changes in a page's content and in its row."""

from dataclasses import replace

from spidersvc.browser.rendering import Rendering
from spidersvc.evidence.page import PageContent
from spidersvc.items import PageItem


def with_links_of(served: PageContent, shown: PageContent) -> PageContent:
    """A link in the markup leads to a page even if a script hides it, as on a table's page 2."""
    identity = shown.identity.copy()
    if actions := served.identity.get("actions"):
        identity["actions"] = sorted({*identity.get("actions", ()), *actions})
    links = dict(served.links) | dict(shown.links)
    return replace(shown, links=list(links.items()), identity=identity)


def with_rendering(content: PageContent, rendering: Rendering) -> PageContent:
    known = dict(content.links)
    others = dict.fromkeys([*rendering.passing_links, rendering.leads_to])
    if added := [(url, "") for url in others if url and url not in known]:
        content = replace(content, links=[*content.links, *added])
    if not rendering.missed:
        return replace(content, needs_scripts=False)
    detail = " ".join(filter(None, (content.detail, rendering.missed)))
    return replace(content, missed=content.missed or "scripts", detail=detail)


def tell_of_scripts(item: PageItem, rendering: Rendering) -> None:
    item["has_scripts"], item["rendered"] = True, rendering.ran
    if item["needs_scripts"]:
        item.update(outcome="needs_scripts", detail=rendering.missed, missed=None)
        item.update(dict.fromkeys(("words", "count", "counts", "snippets", "highlights")))
        item.reading.passages = b""
