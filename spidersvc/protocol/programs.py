"""Commands that we advise users to run."""

import shlex
import sys

# By this Python's path, since `playwright` is not on PATH under pipx or in an inactive .venv.
INSTALL_BROWSER = shlex.join(
    [sys.executable, "-m", "playwright", "install", "--with-deps", "--only-shell", "chromium"]
)
