"""Loads one version of the project, then forks a process for each task.

    runner.py FD EGG [MODULE...]        (an empty EGG is the installed project)

It is started by its path and imports nothing of ours until the egg is first on `sys.path`, since
an installed copy would otherwise win. forker.py is the other end of its sockets.
"""

import contextlib
import gc
import importlib
import json
import os
import re
import select
import signal
import socket
import sys
import time
import traceback
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NoReturn

# The version of the tasks' names and signatures. An egg's own copy of this line must match.
INTERFACE = 3
LOAD_SECONDS = 60
GRACE_SECONDS = 1.0

Answer = Callable[[dict[str, Any], int], dict[str, Any]]


@dataclass
class Child:
    # We write the child's pid and then its exit code here. When the forker closes its end, or
    # dies, the child is stopped.
    status: socket.socket
    kill_at: float | None = None


def is_compatible(egg: str) -> bool:
    """Whether the egg was built from a release whose tasks we can call."""
    try:
        with zipfile.ZipFile(egg) as archive:
            source = archive.read("spidersvc/execution/runner.py").decode()
    except (OSError, KeyError, zipfile.BadZipFile):
        return False
    return re.findall(r"^INTERFACE = (\d+)", source, re.M)[-1:] == [str(INTERFACE)]


def load(egg: str, preload: tuple[str, ...]) -> Answer:
    if egg:
        sys.path.insert(0, egg)
        # For the processes that a job starts in turn.
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [egg, os.getenv("PYTHONPATH")]))
    import spidersvc

    if egg and not (spidersvc.__file__ or "").startswith(egg):
        raise ImportError("it has no spidersvc package")
    if egg and not is_compatible(egg):
        raise ImportError("it was built from a release of spidersvc with another interface")
    from spidersvc.execution import tasks

    tasks.preload()
    for module in preload:
        importlib.import_module(module)
    return tasks.answer


def tell(to: socket.socket, value: Any) -> None:
    with contextlib.suppress(OSError):
        to.sendall(json.dumps(value).encode() + b"\n")


def cause(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"[:500]


def read_request(call: socket.socket) -> Any:
    with call.makefile("rb") as stream:
        return json.loads(stream.readline() or b"null")


def refuse(call: socket.socket, why: str) -> None:
    # Closing a socket that has unread data resets it, and our answer would be lost.
    with contextlib.suppress(OSError, ValueError):
        read_request(call)
    tell(call, {"error": why})


def work(answer: Answer, call: socket.socket, link: int) -> NoReturn:
    try:
        if request := read_request(call):
            tell(call, answer(request, link))
    except BaseException as error:
        tell(call, {"error": cause(error)})
        traceback.print_exc()
    finally:
        with contextlib.suppress(Exception):
            sys.stderr.flush()
        os._exit(0)


def kill_group(pid: int) -> None:
    with contextlib.suppress(OSError):
        os.killpg(pid, signal.SIGKILL)


class Runner:
    def __init__(self, control: socket.socket, answer: Answer) -> None:
        self.control: socket.socket | None = control
        self.answer = answer
        self.children: dict[int, Child] = {}
        self.wake, self.waker = socket.socketpair()
        self.waker.setblocking(False)
        signal.set_wakeup_fd(self.waker.fileno(), warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)

    def serve(self) -> None:
        while self.control or self.children:
            ready = self.wait()
            for pid, child in self.children.items():
                if child.status.fileno() in ready:
                    child.kill_at = time.monotonic() + GRACE_SECONDS
                    os.kill(pid, signal.SIGTERM)
                elif child.kill_at and child.kill_at <= time.monotonic():
                    kill_group(pid)
            if self.wake.fileno() in ready:
                self.wake.recv(4096)
                self.reap()
            if self.control and self.control.fileno() in ready:
                self.accept(self.control)

    def wait(self) -> set[int]:
        running = [child.status for child in self.children.values() if not child.kill_at]
        poll = select.poll()
        for source in filter(None, [self.wake, self.control, *running]):
            poll.register(source, select.POLLIN)
        return {fd for fd, _ in poll.poll(50 if len(running) < len(self.children) else None)}

    def reap(self) -> None:
        while self.children and (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if child := self.children.pop(ended[0], None):
                kill_group(ended[0])
                tell(child.status, os.waitstatus_to_exitcode(ended[1]))
                child.status.close()

    def accept(self, control: socket.socket) -> None:
        data, fds, _, _ = socket.recv_fds(control, 1, 3)
        if not data:
            self.control = None
            return
        status, call, link = (socket.socket(fileno=fd) for fd in fds)
        with call, link:
            try:
                pid = os.fork()
            except OSError as error:
                refuse(call, cause(error))
                status.close()
                return
            if not pid:
                signal.set_wakeup_fd(-1)
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                os.setpgid(0, 0)
                others = [child.status for child in self.children.values()]
                for inherited in [control, status, self.wake, self.waker, *others]:
                    inherited.close()
                work(self.answer, call, link.detach())
        self.children[pid] = Child(status)
        tell(status, pid)


def main(fd: str, egg: str, *preload: str) -> None:
    control = socket.socket(fileno=int(fd))
    signal.alarm(LOAD_SECONDS)
    try:
        answer = load(egg, preload)
    except BaseException as error:
        signal.alarm(0)
        if fds := socket.recv_fds(control, 1, 3)[1]:
            refuse(socket.socket(fileno=fds[1]), f"it cannot be loaded: {cause(error)}")
        return
    signal.alarm(0)
    # Keeps the children's garbage collector from copying the memory that they share with us.
    gc.freeze()
    Runner(control, answer).serve()


if __name__ == "__main__":
    main(*sys.argv[1:])
    os._exit(0)
