"""The pace on a simulated clock, and then against real servers."""

import math
import random
from collections import Counter
from itertools import pairwise, product
from types import SimpleNamespace

import pytest

from spidersvc.connections.pace import Pace, Refusals
from tests.support.rate_limits import Bucket, Gap, Window, limited
from tests.support.site import Reply


def simulate(limit, pages, seed, retry_after=False, closed=()):
    """Fetch pages as a job does: two at a time until slowed, and a refused one again later."""
    chance, pace, refused = random.Random(seed), Pace(), Refusals()
    began = now = ready_at = chance.uniform(0, 60)
    latency = chance.choice([0.002, 0.03, 0.15])
    fresh, later, refusals, lost = list(range(pages))[::-1], [], Counter(), []
    is_refusing = False
    while fresh or later:
        now = max(now, ready_at)
        sent = []
        for _ in range(1 if pace.is_slowed else 2):
            if later and not (is_refusing and fresh):
                sent.append(later.pop(0))
            elif fresh:
                sent.append(fresh.pop())
        started = now
        for page in sent:
            now += latency * chance.uniform(0.8, 1.2) / 2
            is_refusing = early = limit.early(now) or page in closed
            if not early:
                pace.heard(refused.reception(page, 200), 0, now)
                continue
            asked = math.ceil(early) if retry_after else 1
            refusals[page] += 1
            pause = pace.heard(refused.reception(page, 429), asked, now)
            ready_at = max(ready_at, now + pause)
            (lost if refusals[page] == 4 else later).append(page)
        now += latency / 2
        ready_at = max(ready_at, started + pace.gap)
    return SimpleNamespace(refusals=refusals.total(), seconds=now - began, lost=lost, pace=pace)


# A limit's requests and seconds; the pages to fetch; the most refusals and seconds that may take.
@pytest.mark.parametrize(
    ("rate", "pages", "most_refusals", "most_seconds"),
    [
        ((1, 1), 31, 6, 55),
        ((5, 1), 31, 6, 25),
        ((5, 1), 600, 20, 260),
        ((1, 3), 31, 6, 200),
        ((60, 60), 300, 20, 400),
    ],
)
def test_the_rate_is_found_whatever_the_kind_of_limit(rate, pages, most_refusals, most_seconds):
    kinds = product((Bucket, Window, Gap), (False, True), (False, True), range(10))
    for kind, strict, retry_after, seed in kinds:
        run = simulate(kind(*rate, strict), pages, seed, retry_after)
        assert not run.lost
        assert run.refusals <= most_refusals
        assert run.seconds < most_seconds


def test_a_url_that_is_always_refused_costs_seconds_once():
    for seed in range(20):
        closed = random.Random(seed).randrange(40)
        run = simulate(Window(10**6, 1), 200, seed, closed={closed})
        assert run.lost == [closed]
        assert run.seconds < simulate(Window(10**6, 1), 200, seed).seconds + 25
        assert not run.pace.is_slowed


def test_a_lifted_limit_is_left_behind_slowly():
    pace, gaps = simulate(Gap(1, 1), 10, seed=0).pace, []
    while pace.is_slowed and len(gaps) < 1000:
        gaps.append(pace.gap)
        pace.heard("accepted", 0, math.inf)
    assert all(0.75 * before < after <= before for before, after in pairwise(gaps))
    assert gaps[30] > 0.9
    assert not pace.is_slowed


def test_a_job_keeps_to_a_hosts_rate_and_passes_a_url_that_is_always_refused(serve, crawl):
    refusals = []
    slow = serve({"*": limited(Bucket(5, 1), refusals)})
    healthy = serve({"/3": Reply("", 429), "*": "tea"}, host="127.0.0.2")
    urls = [site.url(f"/{number}") for site in (slow, healthy) for number in range(35)]
    result = crawl("search", urls=urls, keyword="tea", settings={"LOGSTATS_INTERVAL": 0.1})
    assert [row["url"] for row in result.rows if row["outcome"] != "ok"] == [healthy.url("/3")]
    assert len(refusals) <= 4
    assert healthy.log.paths.count("/3") == 4
    assert "127.0.0.1 limits its rate" in result.process.stderr


def test_a_503_that_comes_again_is_a_refusal():
    refusals = Refusals()
    answers = [("/a", 503), ("/b", 503), ("/c", 200), ("/a", 503), ("/a", 200), ("/b", 503)]
    heard = [refusals.reception(*answer) for answer in [*answers, ("/b", 200), ("/d", 500)]]
    assert heard == [None, None, "accepted", None, "accepted", "refused", "relented", None]


def test_a_job_keeps_to_a_rate_that_is_told_by_503(serve, crawl):
    refusals = []
    site = serve({"*": limited(Bucket(5, 1), refusals, status=503)})
    result = crawl("search", urls=[site.url(f"/{number}") for number in range(35)], keyword="tea")
    assert {row["outcome"] for row in result.rows} == {"ok"}
    assert len(refusals) <= 40  # The first spell is taken for an outage, and may meet each URL.
