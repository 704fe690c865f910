"""The frontier on random webs, with pages arriving in any order and the job killed at any step."""

import random
import tempfile
from contextlib import closing, contextmanager

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from spidersvc.evidence.fetch import Redirect
from spidersvc.evidence.page import PageContent
from spidersvc.frontier import screening
from spidersvc.protocol.arguments import LinksArguments
from tests.support.frontier import Simulation

HOSTS = ["a.test", "b.test", "c.test", "sub.a.test"]
URLS = [f"http://{host}/{number}" for host in HOSTS for number in range(7)]


def random_web(seed, redirects=0.2):
    """Each URL's links, or where it redirects. Redirects follow one order, so none loops."""
    pick = random.Random(seed)
    order = pick.sample(URLS, len(URLS))
    web = {}
    for place, url in enumerate(order):
        near = [other for other in URLS if other[:-1] == url[:-1]]
        if pick.random() < redirects and place:
            web[url] = pick.choice(order[:place])
        else:
            web[url] = sorted({*pick.sample(near, 2), pick.choice(URLS)})
    return web


def answer(leads):
    if isinstance(leads, str):
        return {"redirect": Redirect(leads)}
    return {"page": PageContent(links=[(url, "") for url in leads])}


@contextmanager
def simulation(arguments):
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Simulation(folder, arguments, HOSTS)) as job,
    ):
        job.frontier.seed([])
        for url in arguments.urls:
            job.frontier.seed([url])
        yield job


def crawl(web, arguments, seed, **troubles):
    fetched = []

    def fetch(entry):
        fetched.append(entry.url)
        return answer(web[entry.url])

    with simulation(arguments) as job:
        return job.run(fetch, seed, **troubles), fetched, job.streamed


SEEDS = st.integers(0, 10**6)
JOBS = st.builds(
    LinksArguments,
    urls=st.lists(st.sampled_from(URLS), min_size=1, max_size=4),
    depth=st.integers(0, 4),
    scope=st.sampled_from(["site", "site", "subdomains", "path", "any"]),
    max_pages=st.sampled_from([1, 3, 5, 100]),
    domains=st.sampled_from([[], [], [], ["c.test"]]),
)


@settings(max_examples=250)
@given(SEEDS, JOBS, SEEDS)
def test_rows_depend_neither_on_timing_nor_on_kills(web_seed, arguments, seed):
    web = random_web(web_seed)
    rows, fetched, streamed = crawl(web, arguments, 0)
    assert len(fetched) == len(set(fetched))
    assert sorted(streamed, key=lambda row: (row["depth"], row["url"])) == rows
    assert crawl(web, arguments, seed)[0] == rows
    assert crawl(web, arguments, seed, kills=0.05)[0] == rows


@settings(max_examples=100)
@given(SEEDS, st.sampled_from(URLS), st.integers(0, 5))
def test_depths_are_the_shortest_click_distances(web_seed, start, limit):
    web = random_web(web_seed)
    distance = {start: 0}
    for _ in URLS:
        for url, clicks in list(distance.items()):
            leads = web[url] if clicks <= limit else []
            steps = (
                [(leads, clicks)] if isinstance(leads, str) else [(to, clicks + 1) for to in leads]
            )
            for target, length in steps:
                distance[target] = min(length, distance.get(target, length))

    rows, fetched, _ = crawl(web, LinksArguments(urls=[start], depth=limit, scope="any"), web_seed)
    assert {row["url"]: row["depth"] for row in rows} == distance
    assert sorted(fetched) == sorted(url for url in distance if distance[url] <= limit)
    for row in rows:
        if source := row["found_on"]:
            assert row["url"] in web[source]
            assert distance[source] == row["depth"] - isinstance(web[source], list)


@settings(max_examples=150)
@given(SEEDS, JOBS, st.lists(st.sampled_from(URLS), max_size=2), SEEDS)
def test_start_urls_may_be_added_when_a_job_is_resumed(web_seed, arguments, more, seed):
    web, arguments = random_web(web_seed), arguments.model_copy(update={"max_pages": 100})
    together = arguments.model_copy(update={"urls": arguments.urls + more})
    late = crawl(web, arguments, seed, kills=0.05, added_later=more)
    assert late[0] == crawl(web, together, 0)[0]


@settings(max_examples=100)
@given(SEEDS, st.sampled_from(URLS), st.sampled_from(["site", "any"]), SEEDS)
def test_a_false_answer_that_is_taken_back_leaves_no_trace(web_seed, start, scope, seed):
    web, pick = random_web(web_seed), random.Random(seed)
    arguments = LinksArguments(urls=[start], depth=3, scope=scope)
    false, lies = [], pick.sample(URLS, 10)

    def fetch(entry):
        if pick.random() < 0.5:
            job.frontier.fetch_again(false)
            false.clear()
        if entry.url in lies and entry.depth:
            lies.remove(entry.url)
            false.append(entry.url)
            return answer(pick.sample(URLS, 2))
        return answer(web[entry.url])

    with simulation(arguments) as job:
        rows = job.run(fetch, seed)
    assume(not false)
    assert rows == crawl(web, arguments, 0)[0]


def test_a_wide_level_comes_in_bounded_waves_with_the_same_rows(monkeypatch):
    wide = [f"http://a.test/p{number}" for number in range(25)]
    web = {"http://a.test/": wide, **{url: [f"{url}/more"] for url in wide}}
    arguments, sizes = LinksArguments(urls=["http://a.test/"], depth=1), []
    in_one_wave = crawl(web, arguments, 0)[0]
    monkeypatch.setattr(screening, "_LARGEST_WAVE", 10)

    def fetch(entry):
        sizes.append(job.frontier.open)
        return answer(web[entry.url])

    with simulation(arguments) as job:
        assert job.run(fetch, 0) == in_one_wave
    assert (max(sizes), len(sizes)) == (10, 26)
