"""A GET form of nothing but menus is a list of links: one for each way to fill it in."""

from itertools import product
from math import prod
from urllib.parse import urlencode

from selectolax.lexbor import LexborNode

from spidersvc.content.html.links import Resolve
from spidersvc.evidence.page import Link
from spidersvc.judging.controls import Control, gives_an_order, names_a_deed

MOST_CHOICES = 500
_FORMS = "form:not([method=post i], [method=dialog i]):has(select[name])"
_SENDS = "button:not([type=button i], [type=reset i]), input[type=submit i]"
_OTHER_FIELDS = (
    "textarea, [formmethod], [formaction], "
    "input:not([type=hidden i], [type=submit i], [type=button i], [type=reset i])"
)


def menu_forms(root: LexborNode, url: str, resolve: Resolve) -> dict[int, list[Link]]:
    """The links of each such form, by its `mem_id`. Other forms stay unexamined."""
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
