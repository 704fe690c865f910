"""Declarative shadow DOM, which a browser shows without scripts."""

from collections import defaultdict

from selectolax.lexbor import LexborNode

from spidersvc.content.html.tags import SHADOW_HOSTS


def show_shadow_roots(templates: list[LexborNode]) -> bool:
    """Move what these templates' hosts show into the tree itself. True if there was any."""
    hosts: set[int] = set()
    roots = []
    # Slots are looked up before anything moves, since each belongs to the root it was written in.
    while templates:
        inner = []
        for template in templates:
            if (host := _host(template)) and host.mem_id not in hosts:
                hosts.add(host.mem_id)
                content = template.template_fragments()[0]
                roots.append((host, template, content, content.css("slot")))
                inner += content.css("template")
        templates = inner
    for root in roots:
        _compose(*root)
    return bool(roots)


def _host(template: LexborNode) -> LexborNode | None:
    if template.attrs.sget("shadowrootmode").lower() not in ("open", "closed"):
        return None
    host = template.parent
    name = (host and host.tag) or ""
    allowed = name in SHADOW_HOSTS or "-" in name[1:]
    return host if allowed and template.template_fragments() else None


def _compose(
    host: LexborNode, template: LexborNode, content: LexborNode, slots: list[LexborNode]
) -> None:
    by_slot = defaultdict(list)
    for child in list(host.iter(include_text=True)):
        if child.mem_id != template.mem_id and not child.is_comment_node:
            by_slot[child.attributes.get("slot") or ""].append(child)
    for child in list(content.iter(include_text=True)):
        template.insert_before(child, move=True)
    for slot in slots:
        if assigned := by_slot.pop(slot.attrs.sget("name"), None):
            for fallback in list(slot.iter(include_text=True)):
                template.insert_child(fallback, move=True)
            for child in assigned:
                slot.insert_child(child, move=True)
    # Children that no slot shows go into the template: their links count, their text not.
    for children in by_slot.values():
        for child in children:
            template.insert_child(child, move=True)
