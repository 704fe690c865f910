"""Has a page's controls pressed one by one, and gathers what they show. See page/pressing.js."""

import json
import re
from dataclasses import dataclass, field
from functools import lru_cache
from hashlib import blake2b
from math import inf
from typing import TYPE_CHECKING, Any
from urllib.parse import urljoin, urlsplit

from scrapy.http import Response

from spidersvc.browser.errors import NotRendered
from spidersvc.browser.permits import without_acting_urls
from spidersvc.browser.traffic import Traffic
from spidersvc.content.html import opened
from spidersvc.evidence.loaded import Loaded
from spidersvc.judging.controls import PAGERS, Control

if TYPE_CHECKING:
    from spidersvc.browser.tab import Snapshot, Tab

MOST_TURNS = 100  # of one list
MOST_PRESSES = 500  # on one page
_MOST_ROUNDS = 200  # for one press; most are short, and wait for work on other threads
_AGREEING_PAGES = 3
_MOST_MENUS = 200
_CODE = re.compile(rb"<(script|template)\b(?![^>]*ld\+json).*?(?:</\1>|\Z)", re.DOTALL | re.I)
_NONCE = re.compile(rb"""\snonce=["'][^"']*""")


@dataclass
class Opened:
    """What pressing has revealed. It grows press by press, so a crash loses none of it."""

    html: list[str] = field(default_factory=list, compare=False)  # for the end of the page
    news: list[str] = field(default_factory=list)  # the texts and addresses in that HTML
    unpressed: set[str] = field(default_factory=set)  # the names of controls
    unfinished: str | None = None  # a sentence, if a list goes on
    failure: str | None = None  # a sentence, if the page has hung or crashed
    files: list[Loaded] = field(default_factory=list)
    has_looked_inside: bool = False  # a press has made a script look at the page's content

    @property
    def markup(self) -> str:
        """To be appended to the page's."""
        return "".join([opened.START, *self.html]) if self.html else ""

    def add(self, other: "Opened") -> None:
        self.html += other.html
        self.files += other.files
        self.unpressed |= other.unpressed
        self.unfinished = self.unfinished or other.unfinished


@lru_cache(maxsize=64)
def _names_in(code: bytes) -> frozenset[str]:
    return frozenset(re.findall(r"[-\w]+", code.decode(errors="replace")))


class SiteWideControls:
    """Remembers what the controls around pages' content show, so as not to press them on each page.

    A result stands for other pages only once several have given it, and none has given another.
    It never does if a press has made a script look at the page's content.
    """

    def __init__(self) -> None:
        self._results: dict[bytes, list[Opened]] = {}

    @staticmethod
    def key(controls: str, page: Response, traffic: Traffic, loaded: list[str]) -> bytes:
        """Of all that could make the same controls show something else on another page."""
        parts = urlsplit(page.url)
        path = parts.path.rstrip("/")
        code = b"".join(_NONCE.sub(b"", each[0]) for each in _CODE.finditer(page.body))
        # A script that names this very page may treat it unlike the others in its section.
        bodies = (code, *(file.body for file in traffic.files(loaded)))
        is_named = any(path.encode() in body for body in bodies)
        place = page.url if is_named else path.rpartition("/")[0].lstrip("/").partition("/")[0]
        # Of the tags, ids and classes on the page, only those that a script names can matter to it.
        described, named = json.loads(controls), list(map(_names_in, bodies))
        described["names"] = [n for n in described["names"] if any(n in each for each in named)]
        return blake2b(
            ascii((parts.netloc, place, described, traffic.data_urls())).encode() + code
        ).digest()

    def known(self, key: bytes) -> Opened | None:
        results = self._results.get(key, [])
        agree = len(results) >= _AGREEING_PAGES and all(each == results[0] for each in results)
        return results[0] if agree and not results[0].has_looked_inside else None

    def note(self, key: bytes, result: Opened) -> None:
        results = self._results[key] = self._results.pop(key, [])
        if len(results) < _AGREEING_PAGES:
            results.append(result)
        if len(self._results) > _MOST_MENUS:
            del self._results[next(iter(self._results))]


class Pressing:
    def __init__(self, tab: "Tab", page: Response, traffic: Traffic, most_bytes: int) -> None:
        self._tab, self._page, self._traffic = tab, page, traffic
        self._room = most_bytes or inf
        self._own, self._around = Opened(), Opened()

    def result(self) -> Opened:
        result = Opened()
        result.add(self._own)
        result.add(self._around)
        return result

    async def run(self, snapshot: "Snapshot", memory: SiteWideControls) -> None:
        """Those around the content come last, so that skipping them changes nothing else."""
        controls, loaded = snapshot["controls"], snapshot["loaded"]
        assert controls
        around = controls["around"]
        key = memory.key(around, self._page, self._traffic, loaded) if around else None
        if controls["hasOwn"]:
            await self._press_all(self._own, is_site_wide=False)
        else:
            self._own.files = sorted(set(self._traffic.files(loaded)))
        if key and (known := memory.known(key)):
            self._around = known
        elif key:
            failures = len(self._traffic.failures)
            await self._press_all(self._around, is_site_wide=True)
            if len(self._traffic.failures) == failures and not self._traffic.excess:
                memory.note(key, self._around)

    async def _press_all(self, result: Opened, is_site_wide: bool) -> None:
        control, presses = None, 0
        while True:
            presses += 1
            may_go_on = presses <= MOST_PRESSES and not self._traffic.excess
            step = await self._step(result, is_site_wide, may_go_on)
            if control:
                self._note(result, control, step["shown"])
            if not step["next"]:
                break
            control = _control(step["next"])
            self._traffic.press(control)
            if control.kind in ("phone", "desktop"):
                await self._tab.be_phone(control.kind == "phone")
            await self._tab.run_clock(step["milliseconds"])
        result.has_looked_inside = step["hasLookedInside"]
        earlier = set(self._own.files)
        result.files = sorted(set(self._traffic.files(step["loaded"])) - earlier)
        left = [_control(each) for each in step["unpressed"]]
        result.unpressed.update(each.name for each in left)
        if step["hasDecidedByWidth"] and self._traffic.could_fetch(step["loaded"]):
            result.unpressed.add(Control("phone", "").name)
        if not may_go_on and any(each.kind in PAGERS for each in left):
            result.unfinished = f"It has a list that goes on after {MOST_PRESSES} presses."

    async def _step(self, result: Opened, is_site_wide: bool, may_go_on: bool) -> Any:
        """Waits for the last press to do its work."""
        for _ in range(_MOST_ROUNDS):
            step = await self._tab.call("step", is_site_wide, may_go_on, True)
            if "wait" not in step:
                return step
            await (self._tab.let_work() if step["working"] else self._tab.run_clock(step["wait"]))
        result.unfinished = "Its scripts keep working after a press."
        return await self._tab.call("step", is_site_wide, False, False)

    def _note(self, result: Opened, control: Control, shown: dict[str, Any]) -> None:
        where = ", ".join(list(dict.fromkeys(each.name for each in control.way()))[-3:])
        self._room -= sum(map(len, shown["parts"]))
        if self._room < 0:
            raise NotRendered("What they show is over the size limit.")
        parts = [without_acting_urls(control, html) for html in shown["parts"]]
        result.html += [opened.part(where, html) for html in parts]
        result.news += [where, *shown["news"]] if shown["news"] else []
        result.news += self._traffic.asked_by_press
        is_held_back = self._traffic.has_press_failed or parts != shown["parts"]
        for link in shown["links"]:
            try:
                url = urljoin(self._page.url, link)
            except ValueError:
                continue
            if not url.startswith(("http://", "https://")):
                continue
            if url != self._traffic.address and self._traffic.may_send("GET", url):
                result.html.append(opened.link(url, control.label))
                result.news.append(url)
            else:
                is_held_back = True
        if is_held_back or shown["isUnfinished"]:
            result.unpressed.add(control.name)
        if shown["isEndless"]:
            result.unfinished = f"The list at its {control.name} goes on after {MOST_TURNS} turns."


def _control(described: dict[str, Any]) -> Control:
    opener = described["opener"]
    return Control(described["kind"], described["label"], opener and _control(opener))
