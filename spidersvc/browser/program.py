"""Finds a Chromium, Chrome or Edge on this machine, without starting or importing anything."""

import os
import shutil
from pathlib import Path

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
_PLAYWRIGHT_PROGRAMS = ("chromium_headless_shell-*/*/*headless?shell", "chromium-*/*/chrome")


def find_browsers(named: str | None = None) -> list[str]:
    """Their paths, the best first. BROWSER_PATH, as a setting (`named`) or a variable, decides."""
    named = named or os.environ.get("BROWSER_PATH")
    programs = [named] if named else [*_installed_by_playwright(), *_PROGRAMS]
    return list(dict.fromkeys(filter(None, map(shutil.which, programs))))


def find_browser(named: str | None = None, with_window: bool = False) -> str | None:
    paths = find_browsers(named)
    return next((p for p in paths if not (with_window and "headless" in Path(p).name)), None)


def _installed_by_playwright() -> list[str]:
    caches = filter(None, (os.environ.get("XDG_CACHE_HOME"), "~/.cache", "~/Library/Caches"))
    own_folder = os.environ.get("PLAYWRIGHT_BROWSERS_PATH")
    return [
        str(path)
        for folder in ([own_folder] if own_folder else (f"{c}/ms-playwright" for c in caches))
        for pattern in _PLAYWRIGHT_PROGRAMS
        for path in sorted(Path(os.path.expanduser(folder)).glob(pattern), reverse=True)  # noqa: PTH111
    ]
