"""A page's controls, as far as its markup tells. browser/page/controls.js finds more."""

from itertools import product
from math import prod
from urllib.parse import urlencode

from selectolax.lexbor import LexborNode

from spidersvc.content.html.document import Document, is_inside
from spidersvc.content.html.links import Resolve
from spidersvc.content.html.parts import Parts
from spidersvc.content.text import BLOCK_END
from spidersvc.evidence.page import Link
from spidersvc.judging.controls import Control, gives_an_order, names_a_deed

MOST_CHOICES = 500
_FORMS = "form:not([method=post i], [method=dialog i]):has(select[name])"
_SENDS = "button:not([type=button i], [type=reset i]), input[type=submit i]"
_OTHER_FIELDS = (
    "textarea, [formmethod], [formaction], "
    "input:not([type=hidden i], [type=submit i], [type=button i], [type=reset i])"
)


def controls_in(document: Document, parts: Parts) -> list[tuple[str, str]]:
    """As things that are not examined."""
    nodes = document.nodes["controls"] + document.having("type", "role", "onclick", "hx-get")
    for target, links in document.targets.items():
        if _leads_nowhere(target):
            nodes += links
    names = map(_name, parts.among(filter(_is_control, nodes)))
    return [("control", name) for name in dict.fromkeys(names)]


def _leads_nowhere(target: str) -> bool:
    return target == "#" or (":" in target and target.lower().startswith("javascript:"))


def _is_control(node: LexborNode) -> bool:
    has, tag = node.attributes, node.tag
    if "disabled" in has:
        return False
    if has.get("role") == "tab" or (has.get("type") or "").lower() == "button":
        return True
    if tag == "a" and "href" in has:
        return _leads_nowhere(has["href"] or "")
    if has.get("role") == "button" or ("hx-get" in has and "hx-trigger" not in has):
        return True
    # Those that fill in a form or send it go by that form.
    return (tag in ("button", "select") or "onclick" in has) and not is_inside(node, "form")


def _name(node: LexborNode) -> str:
    get = node.attrs.sget
    kind = "menu" if node.tag == "select" else get("role")
    text = "" if kind == "menu" else " ".join(node.text().replace(BLOCK_END, " ").split())
    return Control(kind, (text or get("aria-label") or get("title") or get("name"))[:60]).name


def menu_forms(root: LexborNode, url: str, resolve: Resolve) -> dict[int, list[Link]]:
    """By `mem_id`, the links of each GET form of nothing but menus: one for each choice."""
    forms = {form.mem_id: _links(form, url, resolve) for form in root.css(_FORMS)}
    return {form: links for form, links in forms.items() if links}


def _links(form: LexborNode, url: str, resolve: Resolve) -> list[Link]:
    action = resolve(form.attrs.sget("action") or url)
    button = form.css_first(_SENDS)
    label = (button.text().strip() or button.attrs.sget("value")) if button else ""
    # "Submit" is what such a button says when nobody has given it a label.
    acts = label.lower() != "submit" and gives_an_order(Control("button", label))
    if not action or acts or names_a_deed(action) or form.css_first(_OTHER_FIELDS):
        return []
    fields = form.css(":is(select, input[type=hidden i])[name]:not([disabled])")
    fields += [button] if button and button.attrs.get("name") else []
    choices = [_choices(field) for field in fields]
    if prod(map(len, choices)) > MOST_CHOICES:
        return []
    names = [field.attrs.sget("name") for field in fields]
    links = []
    for chosen in product(*choices):
        values, texts = zip(*chosen, strict=True) if chosen else ((), ())
        query = urlencode(list(zip(names, values, strict=True)))
        if target := resolve(f"{action.partition('?')[0]}?{query}"):
            links.append((target, " ".join(filter(None, texts))))
    return links


def _choices(field: LexborNode) -> list[tuple[str, str]]:
    """Each value that it can have, and its text."""
    if field.tag != "select":
        return [(field.attrs.sget("value"), "")]
    options = [(o, " ".join(o.text().split())) for o in field.css("option:not([disabled])")]
    return [(o.attrs.sget("value") if "value" in o.attrs else text, text) for o, text in options]
