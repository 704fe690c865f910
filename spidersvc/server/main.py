"""Runs scrapyd on asyncio's event loop, from the first start-up check to a clean stop."""

import asyncio
import contextlib
import logging
import os
import resource
import signal
import socket
import sys
import time
from pathlib import Path
from typing import Any

import platformdirs
from twisted.internet import asyncioreactor
from twisted.logger import (
    FilteringLogObserver,
    LogLevel,
    LogLevelFilterPredicate,
    STDLibLogObserver,
    globalLogBeginner,
)

from spidersvc.protocol.errors import BadInput
from spidersvc.server.api.site import ApiSite
from spidersvc.server.app import ExecutorFactory, application
from spidersvc.server.clients import ADMIN_PASSWORD_FILE, INVITE_FILE
from spidersvc.server.options import Options
from spidersvc.server.store import Store

OPEN_FILES = 65_536

log = logging.getLogger(__name__)


def _prepare_process() -> None:
    os.umask(0o077)
    # scrapyd would let these variables override our options.
    for name in [name for name in os.environ if name.startswith("SCRAPYD_")]:
        del os.environ[name]
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with contextlib.suppress(ValueError, OSError):
        wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, OPEN_FILES)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))

    logging.Formatter.converter = time.gmtime
    logging.basicConfig(
        format="%(asctime)sZ %(levelname)s %(message)s", datefmt="%Y-%m-%dT%H:%M:%S"
    )
    logging.getLogger("spidersvc").setLevel(logging.INFO)
    predicates: Any = [LogLevelFilterPredicate(LogLevel.warn)]
    observer: Any = STDLibLogObserver()
    observers: Any = [FilteringLogObserver(observer, predicates)]
    globalLogBeginner.beginLoggingTo(observers, discardBuffer=True, redirectStandardIO=False)


def _listen(options: Options) -> socket.socket:
    family = socket.AF_INET6 if ":" in options.bind else socket.AF_INET
    try:
        listener = socket.create_server((options.bind, options.port), family=family, backlog=1024)
    except (OSError, TypeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise BadInput(f"cannot listen on {options.bind} port {options.port}: {cause}") from None
    listener.setblocking(False)
    return listener


def _greet(site: ApiSite, listener: socket.socket) -> None:
    host, port = listener.getsockname()[:2]
    folder, clients = site.store.folder, site.resource.clients
    log.info("Serving on http://%s:%d/", f"[{host}]" if ":" in host else host, port)
    log.info("The data folder is %s", folder)
    if not clients.password_was_set:
        log.info("The admin's password is in %s", folder / ADMIN_PASSWORD_FILE)
    if site.access.invite_always and not clients.invite_was_set:
        log.info("New clients need the invite code in %s", folder / INVITE_FILE)


async def _serve(options: Options, make_executor: ExecutorFactory, reactor: Any) -> None:
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)

    folder = options.data_dir or Path(platformdirs.user_data_dir("spidersvc"), "service")
    with _listen(options) as listener, contextlib.closing(Store(folder)) as store:
        async with application(options, store, make_executor) as site:
            port = reactor.adoptStreamPort(listener.fileno(), listener.family, site)
            _greet(site, listener)
            listener.close()  # the reactor has its own copy
            await stop.wait()
            log.info("Stopping. Unfinished jobs go on at the next start")
            port.stopListening()


def serve(options: Options, make_executor: ExecutorFactory) -> None:
    _prepare_process()
    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    asyncioreactor.install(loop)
    reactor: Any = sys.modules["twisted.internet.reactor"]
    reactor.startRunning(installSignalHandlers=False)
    loop.run_until_complete(_serve(options, make_executor, reactor))
