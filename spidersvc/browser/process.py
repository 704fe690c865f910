"""A browser without a network. It ends with its job, even a killed one, as its pipe then closes."""

import asyncio
import os
import signal
from asyncio.subprocess import PIPE, Process
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp

from spidersvc.browser.devtools import Connection
from spidersvc.browser.errors import NotRendered, TabLost
from spidersvc.browser.folder import ScratchFolder

SECONDS_TO_START = 60
_SECONDS_TO_END = 3
_LONGEST_MESSAGE = 1024**3
_LOG_BYTES = 64 * 1024
# Chromium reads commands from descriptor 3, and answers on 4.
_WITH_PIPES = 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null'

WITHOUT_NETWORK = [
    # What does not come to us as a request (WebSockets, preconnects, WebRTC) finds no address.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",  # Chrome's name for it
    "--block-new-web-contents",
]
_SWITCHES = [
    *("--headless", "--remote-debugging-pipe", "--no-startup-window", *WITHOUT_NETWORK),
    # It is nobody's own browser: no welcome, updates, reports, add-ons or key chain.
    *("--no-first-run", "--no-default-browser-check", "--disable-search-engine-choice-screen"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
    *("--disable-breakpad", "--metrics-recording-only", "--disable-field-trial-config"),
    *("--disable-extensions", "--disable-component-extensions-with-background-pages"),
    *("--disable-default-apps", "--password-store=basic", "--use-mock-keychain"),
    "--edge-skip-compat-layer-relaunch",  # Edge would start itself again, without the pipes.
    "--disable-dev-shm-usage",  # A container has little of it.
    # Every tab runs at full speed, and keeps no earlier page.
    *("--disable-background-timer-throttling", "--disable-backgrounding-occluded-windows"),
    *("--disable-renderer-backgrounding", "--disable-ipc-flooding-protection"),
    *("--disable-hang-monitor", "--disable-back-forward-cache"),
    # No pictures, and pages are told that there is a mouse.
    "--blink-settings=imagesEnabled=false,primaryHoverType=2,availableHoverTypes=2,"
    "primaryPointerType=4,availablePointerTypes=4",
    *("--disable-gpu", "--enable-unsafe-swiftshader", "--hide-scrollbars", "--mute-audio"),
    "--enable-begin-frame-control",  # A headless shell then draws only on request: never.
    "--enable-features=NetworkServiceInProcess2",  # It has no network, and needs no process.
    # Without RenderDocument, a tab keeps its frame from page to page, which saves a fifth of the
    # work. The others would change requests, or where a page's storage is kept.
    "--disable-features=RenderDocument,AvoidCorsURLLoaderRestartOnRedirect,HttpsUpgrades,"
    "HttpsFirstBalancedModeAutoEnable,MediaRouter,OptimizationHints,PaintHolding,"
    "ThirdPartyStoragePartitioning",
]
_PASSED_ON = ("PATH", "HOME", "LANG", "TZ", "TMPDIR", "LD_LIBRARY_PATH", "FONTCONFIG_PATH")


def environment(folder: ScratchFolder) -> dict[str, str]:
    return {
        name: os.environ[name] for name in _PASSED_ON if name in os.environ
    } | folder.variables()


def has_sandbox() -> bool:
    return os.geteuid() != 0  # As root, Chromium cannot start with it.


def not_started(path: str, log: str) -> NotRendered:
    if "sandboxing failed" in log or "No usable sandbox" in log:
        cause = "cannot start its sandbox, which needs user namespaces"
    else:
        cause = "did not start: " + log.strip().partition("\n")[0][:200].rstrip(".")
    return NotRendered(f"The browser {path} {cause}.")


class BrowserProcess:
    def __init__(self, process: Process) -> None:
        assert process.stdin and process.stdout and process.stderr
        self.connection = Connection(process.stdout, process.stdin)
        self._process = process
        self._log = asyncio.ensure_future(_start_of(process.stderr))

    @classmethod
    async def start(cls, path: str, folder: ScratchFolder) -> "BrowserProcess":
        """Raises NotRendered."""
        try:
            profile = Path(mkdtemp(prefix="profile-", dir=folder.path))
            switches = [*_SWITCHES, f"--user-data-dir={profile}"]
            switches += [] if has_sandbox() else ["--no-sandbox"]
            process = await asyncio.create_subprocess_exec(
                *("/bin/sh", "-c", _WITH_PIPES, "sh", path, *switches),
                stdin=PIPE,
                stdout=PIPE,
                stderr=PIPE,
                limit=_LONGEST_MESSAGE,
                env=environment(folder),
                start_new_session=True,  # Ctrl-C is the job's to handle.
            )
        except OSError as error:
            raise not_started(path, str(error)) from None
        started = cls(process)
        try:
            greeting = started.connection.browser.send("Browser.getVersion")
            await asyncio.wait_for(greeting, SECONDS_TO_START)
        except (TabLost, TimeoutError):
            raise not_started(path, await started.stop() or "it gave no answer") from None
        return started

    async def stop(self) -> str:
        """Returns the start of what it has logged. It holds nothing that it would have to save."""
        if self._process.returncode is None:
            with suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
        assert self._process.stdin
        self._process.stdin.close()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._process.wait(), _SECONDS_TO_END)
            return await asyncio.wait_for(self._log, _SECONDS_TO_END)
        return ""


async def _start_of(log: asyncio.StreamReader) -> str:
    """The rest is read too, or the browser would wait for that."""
    kept = b""
    with suppress(OSError):
        while piece := await log.read(_LOG_BYTES):
            kept = (kept + piece)[:_LOG_BYTES]
    return kept.decode(errors="replace")
