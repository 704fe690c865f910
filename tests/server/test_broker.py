import heapq
import itertools
from collections import Counter
from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from spidersvc.connections.pace import Refusals
from spidersvc.execution.broker import Broker
from tests.support.rate_limits import Gap


class Clock:
    """As much of an event loop as the broker uses."""

    def __init__(self):
        self.now, self._timers, self._order = 0.0, [], itertools.count()

    def time(self):
        return self.now

    def call_at(self, when, function, *arguments):
        call = [lambda: function(*arguments)]
        heapq.heappush(self._timers, (when, next(self._order), call))
        return SimpleNamespace(cancel=call.clear)

    def advance(self, seconds):
        end = self.now + seconds
        while self._timers and self._timers[0][0] <= end:
            self.now, _, call = heapq.heappop(self._timers)
            for function in list(call):
                function()
        self.now = end


def holders(broker, names, grants):
    return [broker.join(lambda host, gap, name=name: grants.append(name)) for name in names]


def test_grants_go_round():
    grants = []
    by_name = dict(zip("abc", holders(Broker(1, Clock()), "abc", grants), strict=True))
    for name in "aaaaabbc":
        by_name[name].acquire("host")
    for _ in range(7):
        by_name[grants[-1]].release("host")
    assert "".join(grants) == "aabcabaa"


def test_a_delay_binds_other_jobs_and_outlasts_its_own():
    clock, grants = Clock(), []
    polite, other = holders(Broker(2, clock), "po", grants)
    polite.acquire("host", delay=5)
    polite.close()
    other.acquire("host")
    other.acquire("elsewhere")
    clock.advance(4.9)
    assert len(grants) == 2
    clock.advance(0.1)
    assert len(grants) == 3


STEPS = st.tuples(
    st.sampled_from(["acquire", "acquire", "release", "close", "wait"]),
    st.integers(0, 2),
    st.sampled_from("xy"),
    st.sampled_from([0, 0, 1, 3]),
)


@given(st.lists(STEPS, max_size=60))
def test_limits_and_pauses_hold_and_every_wait_ends(steps):
    clock = Clock()
    broker, held, wanted, paused = Broker(2, clock), Counter(), Counter(), Counter()

    def join(job):
        def grant(host, gap):
            held[job, host] += 1
            wanted[job, host] -= 1
            assert wanted[job, host] >= 0
            assert sum(held[each, host] for each in range(3)) <= 2
            assert clock.now >= paused[host]

        return broker.join(grant)

    def release(job, host, pause):
        held[job, host] -= 1
        paused[host] = max(paused[host], clock.now + pause)
        jobs[job].release(host, pause)

    jobs = [join(job) for job in range(3)]
    for action, job, host, seconds in steps:
        if action == "acquire":
            wanted[job, host] += 1
            jobs[job].acquire(host, seconds)
        elif action == "release" and held[job, host]:
            release(job, host, seconds)
        elif action == "close":
            for each in "xy":
                held[job, each] = wanted[job, each] = 0
            jobs[job].close()
            jobs[job] = join(job)
        elif action == "wait":
            clock.advance(seconds)
    for _ in range(len(steps) + 1):
        for job, host in list(held.elements()):
            release(job, host, 0)
        clock.advance(3)
    assert not +wanted
    assert not broker.hosts


def test_jobs_share_one_pace_which_outlasts_them_for_a_while():
    clock, gaps = Clock(), []
    broker, limit, answers = Broker(2, clock), Gap(1, 1, strict=True), Counter()

    def run_job(pages):
        refused, left = Refusals(), list(range(pages))

        def answer():
            status = 429 if limit.early(clock.now) else 200
            answers[status] += 1
            job.release("host", 0, refused.reception(left[-1], status))
            if status == 200:
                left.pop()
            if left:
                job.acquire("host")

        def grant(host, gap):
            gaps.append(gap)
            clock.call_at(clock.now + 0.01, answer)

        job = broker.join(grant)
        job.acquire("host")

    for _ in range(3):
        run_job(10)
    clock.advance(60)
    assert answers[200] == 30
    assert answers[429] <= 6
    run_job(1)
    clock.advance(3600)
    run_job(1)
    assert gaps[-2] > 1
    assert gaps[-1] is None
