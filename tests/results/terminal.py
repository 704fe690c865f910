"""Running a command on a pseudo-terminal."""

import contextlib
import os
import pty
import re
import subprocess
import termios
import threading

from tests.support.commands import BIN, environment


class Terminal:
    def __init__(self, *words, columns=100):
        self._screen, device = pty.openpty()
        termios.tcsetwinsize(device, (40, columns))
        env = environment(TERM="xterm", COLUMNS=columns, PYTHONUTF8=1)
        self.process = subprocess.Popen(
            [BIN / "spidersvc", *map(str, words)],
            stdin=device,
            stdout=device,
            stderr=device,
            env=env,
        )
        os.close(device)
        self.raw = b""
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        with contextlib.suppress(OSError):
            while data := os.read(self._screen, 65536):
                self.raw += data
        os.close(self._screen)

    @property
    def text(self):
        """All that was printed, without colours and cursor movements."""
        return re.sub(r"\x1b\[[\d;?]*[a-zA-Z]|\r", "", self.raw.decode(errors="replace"))

    def wait(self):
        code = self.process.wait(60)
        self._reader.join(10)
        return code
