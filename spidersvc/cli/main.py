"""Picks the subcommand and imports only that one, so that `--help` answers at once.

A subcommand's module has `configure(command, parser)` and `run(command, options) -> int`.
"""

import argparse
import atexit
import gc
import os
import sys
import threading
from importlib import import_module
from typing import NoReturn

from spidersvc import __version__
from spidersvc.cli.messages import say
from spidersvc.job.resume import hide_secrets_from_process_list
from spidersvc.protocol.errors import BadInput, ExitCode
from spidersvc.protocol.text import without_credentials

COMMANDS = {
    "audit": ("crawl", "find every place on a site that has a word, and list what to fix"),
    "search": ("crawl", "count keywords on the listed pages"),
    "links": ("crawl", "list a site's URLs to a depth, and count keywords on the way"),
    "retry": ("retry", "fetch a job's gaps again, and go on from them"),
    "recheck": ("recheck", "read again just the pages to edit, and say what is fixed and left"),
    "recount": ("recount", "count other words in the pages that a job has kept"),
    "record-login": ("record_login", "log in to a site in a window, and save that login"),
    "compare": ("compare", "show what changed between two runs"),
    "trend": ("trend", "chart keywords over several runs"),
    "serve": ("serve", "run the multi-client service"),
    "login": ("remote", "register with a service, or carry a login over"),
    "jobs": ("remote", "list your jobs on the service"),
    "status": ("remote", "show the state of a job"),
    "watch": ("remote", "follow a job and collect its results"),
    "fetch": ("remote", "collect the results of a job"),
    "cancel": ("remote", "stop a job and keep its rows so far"),
    "remove": ("remote", "delete a finished job's data from the service"),
    "series": ("series", "list, show, repeat, pause or delete your series on the service"),
    "changes": ("series", "show what changed between two runs on the service"),
    "clients": ("remote", "as the admin, list the service's clients"),
    "revoke": ("remote", "as the admin, revoke a client and delete its jobs"),
    "worker": ("worker", "work for a service on a Dask cluster"),
}

EXAMPLES = """\
examples:
  spidersvc audit https://example.com -k "Old Name"
  spidersvc search https://example.com https://example.org -k "green tea"
  spidersvc links https://example.com --depth 3 -k "Old Brand"
  spidersvc compare results/march results/april

Run `spidersvc COMMAND --help` for a command's options."""


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise BadInput(f"{message} (see `{self.prog} --help`)")

    def refuse(self, word: str) -> NoReturn:
        from difflib import get_close_matches

        close = get_close_matches(word, self._option_string_actions, n=1)
        hint = f"; did you mean {close[0]}?" if close else ""
        self.error(f"unexpected {without_credentials(word)!r}{hint}")


def _overview() -> Parser:
    listing = "\n".join(f"  {name:14}{summary}" for name, (_, summary) in COMMANDS.items())
    parser = Parser(
        prog="spidersvc",
        description=f"Count words on web pages and list a site's URLs.\n\ncommands:\n{listing}",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", help="one of the above")
    parser.add_argument("--version", action="version", version=f"spidersvc {__version__}")
    return parser


def _run(words: list[str]) -> int:
    hide_secrets_from_process_list()
    command = _overview().parse_args(words[:1] or ["--help"]).command
    module_name, summary = COMMANDS[command]
    gc.disable()  # Imports make no garbage, and looking for it slows them.
    module = import_module(f"spidersvc.cli.{module_name}")
    gc.enable()
    parser = Parser(
        prog=f"spidersvc {command}",
        description=f"{summary[0].upper()}{summary[1:]}.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    module.configure(command, parser)
    options, unknown = parser.parse_known_intermixed_args(words[1:])
    if unknown:
        parser.refuse(unknown[0].partition("=")[0])
    return int(module.run(command, options))


def main() -> int:
    try:
        code = _run(sys.argv[1:])
        sys.stdout.flush()
    except BadInput as error:
        say(f"spidersvc: {error}")
        return ExitCode.BAD_INPUT
    except KeyboardInterrupt:
        return ExitCode.INCOMPLETE
    except BrokenPipeError:
        # The pipe was closed, as by `head`. Python would print the error again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return ExitCode.DONE
    return code


def run() -> NoReturn:
    """Exits without Python's teardown of modules, which takes a tenth of a small job's time."""
    code = main()
    if threading.active_count() > 1:
        sys.exit(code)
    atexit._run_exitfuncs()
    sys.stderr.flush()
    os._exit(code)
