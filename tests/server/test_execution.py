"""The executor on a plain event loop, as a cluster's worker uses it."""

import asyncio
import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

import pytest

from spidersvc.execution import local
from spidersvc.execution.argument_files import ARGUMENTS_FILE
from spidersvc.execution.broker import Broker
from spidersvc.execution.executor import Assignment, Died
from spidersvc.execution.forker import Forker
from tests.support.service import Gate


def test_a_job_that_hangs_is_ended_and_frees_its_hosts(tmp_path, serve, monkeypatch):
    monkeypatch.setattr(local, "SILENT_SECONDS", 2)
    monkeypatch.setenv("no_proxy", "*")
    gate, pids = Gate(), []
    (tmp_path / ARGUMENTS_FILE).write_text(json.dumps({"urls": [serve({"/": gate}).url()]}))
    assignment = Assignment("key", "links", tmp_path, {}, None, None)
    watcher = SimpleNamespace(process=pids.append, progress=lambda _: None)

    async def scenario():
        broker = Broker(2)
        with closing(Forker()) as forker:
            executor = local.LocalExecutor(forker, broker)
            run = asyncio.create_task(executor.run(assignment, watcher, asyncio.Event()))
            await asyncio.to_thread(gate.reached)
            assert broker.hosts
            os.kill(pids[0], signal.SIGSTOP)
            with pytest.raises(Died, match="hung"):
                await run
        assert not broker.hosts

    # In a thread of its own, since a browser test may have left a loop running in this one.
    with ThreadPoolExecutor() as pool:
        pool.submit(asyncio.run, scenario()).result(90)
