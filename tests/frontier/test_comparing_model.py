"""Random sites with twins, views, sessions, traps and walls, read by the real reader."""

import random
import tempfile
from contextlib import closing

from hypothesis import given, settings
from hypothesis import strategies as st

from spidersvc.content.criteria import Criteria
from spidersvc.content.reader import Reader
from spidersvc.evidence.fetch import Redirect
from spidersvc.protocol.arguments import LinksArguments
from spidersvc.protocol.rows import FAILED
from tests.support.frontier import Simulation, last_of_each
from tests.support.site import links

READER = Reader(Criteria(("tea",), links=True))
NAMES = ["", "oak", "elm", "ash", "fir", "yew", "box", "bay"]
FORMS = [
    *["/{}/"] * 4,
    "/{}/index.html",
    "/{}/?from=menu",
    "/{}/?utm_source=a",
    "//www.a.test/{}/",
    "/{}/?print=1",
    "/{}/?action=history",
    "/alias/{}",
    "/moved/{}",
    "/walled/{}",
    "/lost/{}",
    "/calendar/2020-1",
]


class Web:
    def __init__(self, seed):
        pick = random.Random(seed)
        self.has_sessions = pick.random() < 0.3
        self.links = {
            name: [pick.choice(FORMS).format(pick.choice(NAMES[1:])) for _ in range(7)]
            for name in NAMES
        }

    def page(self, url):
        """HTML, or in a list where the URL redirects."""
        path, _, query = url.split("/", 3)[3].partition("?")
        first, _, rest = path.partition("/")
        token = f"{random.getrandbits(64):x}1"
        if first == "moved":
            return [f"http://a.test/{rest}/"]
        if first == "walled":
            return f"<title>Un instant</title>Nous contrôlons votre navigateur, code {token}"
        if first == "calendar":
            return f"No events in {rest}" + links(f"2020-{int(rest[5:]) + 1}")
        name = rest if first == "alias" else first
        if name not in NAMES:
            return f"<title>Not found</title>There is no /{path} here."
        hrefs = self.links[name]
        if self.has_sessions:
            hrefs = [f"{href}{'&' if '?' in href else '?'}visit={token}" for href in hrefs]
        head = f'<title>{name}</title><link rel=canonical href="/{name}/">'
        if "history" in query:
            return f"{head}<meta name=robots content=noindex>old tea, old tea" + links(*hrefs)
        return f"{head}tea {name}" + links(*hrefs)


def answer(web, entry):
    page = web.page(entry.url)
    if isinstance(page, list):
        return {"redirect": Redirect(page[0])}
    return {"page": READER.read(page.encode(), "text/html; charset=utf-8", entry.url)}


def crawl(folder, web, arguments, seed, kills=0.0, retrace=False):
    def fetch(entry):
        assert not retrace or entry.is_probe or entry.depth == 0 or "walled" in entry.url
        return answer(web, entry)

    with closing(Simulation(folder, arguments, ["a.test", "www.a.test"])) as job:
        job.frontier.seed(arguments.urls)
        if retrace:
            job.frontier.reopen_gaps(lambda row: row["outcome"] == "blocked" or row["depth"] == 0)
        rows, tally = job.run(fetch, seed, kills), job.journal.facts.tally
        assert tally.matches == sum(row["count"] or 0 for row in rows)
        assert retrace or tally.failed == sum(row["outcome"] in FAILED for row in rows)
        assert job.frontier.counts() == (len(rows), 0)
    return rows, job.streamed


SEEDS = st.integers(0, 10**6)
JOBS = st.builds(
    LinksArguments,
    urls=st.sampled_from([["http://a.test/"], ["http://a.test/", "http://a.test/index.html"]]),
    depth=st.sampled_from([1, 3, 6, 40]),
    max_pages=st.sampled_from([7, 20, 500, 500]),
)


@settings(max_examples=50)
@given(SEEDS, JOBS, SEEDS)
def test_judgements_depend_on_neither_timing_nor_kills_nor_retracing(web_seed, arguments, seed):
    web = Web(web_seed)
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        rows, streamed = crawl(one, web, arguments, 0)
        after_kills, streamed_with_kills = crawl(other, web, arguments, seed, kills=0.03)
        retraced, sent_again = crawl(one, web, arguments, seed, retrace=True)
    assert after_kills == retraced == rows
    # Feeds end with the rows of the files. Only a wall's first page has to be sent twice.
    for feed in (streamed, streamed_with_kills, streamed + sent_again):
        assert last_of_each(feed) == rows
    assert len(streamed) <= len(rows) + 1

    by_url = {row["url"]: row for row in rows}
    pages = [row["title"] for row in rows if row["count"] == 1 and "?print" not in row["url"]]
    assert len(pages) == len(set(pages))
    for row in rows:
        assert "visit=" not in row["url"]
        if row["outcome"] == "duplicate" and row["seconds"]:
            assert by_url[row["same_as"]]["outcome"] == "ok"
        if row["outcome"] != "ok":
            assert row["detail"] or row["outcome"] == "redirect"
            assert (row["count"], row["counts"], row["snippets"]) == (None, None, None)
