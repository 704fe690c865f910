"""Work that is too slow or too risky for the service's own process. Each task gets a fork.

A job's tasks come from the egg that it runs, so that its arguments are checked by the code that
will use them. Arguments and results are JSON, and anything large is passed as a file.
"""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any

from spidersvc.protocol.errors import BadInput

# The version of the tasks' signatures. The runner refuses an egg with another.
INTERFACE = 1

_MODULES = {
    "crawl": "running",
    "finalize": "running",
    "try_out": "running",
    "workbook": "running",
    "accept_job": "intake",
    "accept_egg": "intake",
    "read_list": "intake",
    "post_notice": "notice",
}


def _find(task: str) -> Callable[..., Any]:
    """One of the above, or `module:function`."""
    return resolve_name(task if ":" in task else f"{__name__}.{_MODULES[task]}:{task}")


def preload() -> None:
    from spidersvc.job import run

    run.preload()
    for task in _MODULES:
        _find(task)


def answer(request: dict[str, Any], link: int) -> dict[str, Any]:
    task, arguments = request["task"], request["arguments"]
    if task == "crawl":
        arguments["link"] = link
    try:
        return {"result": _find(task)(**arguments)}
    except BadInput as error:
        # Either may quote the client's input.
        return {"refusal": [str(error)[:2000], error.argument and error.argument[:100]]}
