"""Which of the requests that follow from pressing a control are sent."""

import re

from spidersvc.browser.reads import purpose_of
from spidersvc.frontier.actions import action_in
from spidersvc.judging import controls
from spidersvc.judging.controls import Control
from spidersvc.judging.verdict import MEDIA_URL

_SCRIPT_FILE = re.compile(r"[^?]*\.m?js(?:\?v(?:er)?=[\w.-]+)?")
_ADDRESS = re.compile(r' (?:href|src)="(?!data:|mailto:|tel:)([^"]*)"')
_OF_ONE_RECORD = re.compile(r"id=|/\d+(?:[/?]|$)", re.IGNORECASE)


def may_send(control: Control, method: str, url: str, body: bytes, logged_in: bool) -> bool:
    """What is let through here still has to pass the rules for any request of a page."""
    if control.kind == "pointing":
        return False  # Many sites would prefetch the page of every link.
    is_order, is_query = controls.gives_an_order(control), purpose_of(method, url, body) == "read"
    if controls.is_for_reading(control, is_query or method != "POST", url, body) and not is_order:
        return not (controls.names_a_deed(url) and _OF_ONE_RECORD.search(url))
    if control.kind in controls.PAGERS and method == "POST":
        return is_query and not is_order
    if logged_in and control.kind not in controls.PAGERS:
        return False
    if method not in ("GET", "HEAD", "OPTIONS") or not is_query:
        return False
    if _SCRIPT_FILE.fullmatch(url):
        return True  # Many sites load the code of a dialog only when it is opened.
    is_strict = logged_in or controls.is_doubtful(control.label)
    return not (
        is_order or controls.names_a_deed(url) or action_in(url, control.label, logged_in=is_strict)
    )


def without_acting_urls(control: Control, html: str) -> str:
    """The job would request these later: the "OK" link after "Remove", or a counter's pixel."""
    is_order = controls.gives_an_order(control)

    def kept(attribute: re.Match[str]) -> str:
        url = attribute[1]
        is_fetched = attribute[0].startswith(" src")
        acts = is_order or (is_fetched and controls.names_a_deed(f"http://host/{url}"))
        is_file = MEDIA_URL.match(f"///{url}")
        is_particular = "?" in url or _OF_ONE_RECORD.search(url)
        return "" if acts and is_particular and not is_file else attribute[0]

    return _ADDRESS.sub(kept, html)
