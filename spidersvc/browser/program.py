"""Finds a Chromium, Chrome or Edge on this machine, without starting or importing anything."""

import os
import shutil
from pathlib import Path

INSTALL_COMMAND = "playwright install --with-deps --only-shell chromium"

# The headless shells come first: they start sooner and take less memory.
_PROGRAMS = (
    "chromium-headless-shell",
    "chrome-headless-shell",
    "chromium",
    "google-chrome-stable",
    "google-chrome",
    "microsoft-edge-stable",
    "microsoft-edge",
    "chromium-browser",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
)
_PLAYWRIGHT_FOLDERS = ("~/.cache/ms-playwright", "~/Library/Caches/ms-playwright")
_PLAYWRIGHT_PROGRAMS = ("chromium_headless_shell-*/*/*headless?shell", "chromium-*/*/chrome")


def find_browser(named: str | None = None, with_window: bool = False) -> str | None:
    """The path of the browser. BROWSER_PATH, as a setting (`named`) or a variable, decides."""
    if named := named or os.environ.get("BROWSER_PATH"):
        return shutil.which(named)
    own_folder = os.environ.get("PLAYWRIGHT_BROWSERS_PATH")
    installed = [
        str(path)
        for folder in ([own_folder] if own_folder else _PLAYWRIGHT_FOLDERS)
        for pattern in _PLAYWRIGHT_PROGRAMS
        for path in sorted(Path(os.path.expanduser(folder)).glob(pattern), reverse=True)  # noqa: PTH111
    ]
    names = (n for n in (*installed, *_PROGRAMS) if not (with_window and "headless" in n))
    return next(filter(None, map(shutil.which, names)), None)
