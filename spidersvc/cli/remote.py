"""The commands for jobs on a service. Every run imports this file, so it imports little."""

import argparse
import functools
import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, ParamSpec

from spidersvc.protocol.errors import BadInput, ExitCode
from spidersvc.protocol.text import printable

if TYPE_CHECKING:
    from spidersvc.client import Client
    from spidersvc.protocol.arguments import Arguments

EXAMPLES = {
    "login": """\
examples:
  spidersvc login https://crawl.example.com --invite CODE   register
  spidersvc login --share                                   print a code for another machine
  spidersvc login https://crawl.example.com --code          log in there with that code""",
    "watch": """\
examples:
  spidersvc watch march --out results/march
  spidersvc watch                             collect all your jobs, each as it ends""",
    "fetch": """\
examples:
  spidersvc fetch march --xlsx
  spidersvc fetch                collect all your finished jobs""",
}
ADMIN_COMMANDS = ("clients", "revoke")

P = ParamSpec("P")


def add_submit_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--name", help="with --server: a name for the job")
    parser.add_argument("--webhook", metavar="URL", help="with --server: notify it at the end")


def configure(command: str, parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    parser.epilog = EXAMPLES.get(command)
    if command == "login":
        add("server", nargs="?", metavar="SERVER", help="by default, the last one used")
        add("--invite", metavar="CODE", help="the operator's invite code, if one is needed")
        add("--code", nargs="?", const="", metavar="ID:SECRET", help="asked for, if left out")
        add("--share", action="store_true", help="print a code to log in with elsewhere")
        add("--replace", action="store_true", help="give up the login that is saved here")
        return
    if command == "revoke":
        add("client", metavar="CLIENT", help="its ID")
    if command in ("status", "cancel", "remove"):
        add("job", metavar="JOB")
    if command in ("watch", "fetch"):
        add("job", nargs="?", metavar="JOB", help="by default, all your jobs")
        add("--out", metavar="FOLDER", help="where the files go; by default results/JOB")
        add("--xlsx", action="store_true", help="also get results.xlsx")
        add("--keep", action="store_true", help="leave the server's copy until it expires")
    if command in ("jobs", "status", "clients"):
        add("--json", action="store_true", help="print all that the service says")
    if command in ("jobs", "status", "cancel"):
        add("--admin", action="store_true", help="as the admin, who sees all clients' jobs")
    if command in ("status", "cancel"):
        add("--client", metavar="ID", help="with --admin: whose job, if several have that name")
    add("--server", metavar="URL", help="by default, the last one used")


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


def ask_secret(prompt: str) -> str:
    from getpass import getpass

    return getpass(prompt) if sys.stdin.isatty() else sys.stdin.readline().strip()


def _reporting(command: Callable[P, int]) -> Callable[P, int]:
    @functools.wraps(command)
    def run(*arguments: P.args, **more: P.kwargs) -> int:
        from spidersvc.client import ServiceError

        try:
            return command(*arguments, **more)
        except ServiceError as error:
            if error.argument == "invite":
                raise BadInput(f"{error}; run `spidersvc login SERVER --invite CODE`") from None
            if error.code == 401:
                hint = (
                    "the admin's password is in SPIDERSVC_ADMIN_PASSWORD or the service's data "
                    "folder, and a client can check its own with `spidersvc login`"
                )
                raise BadInput(f"the service does not accept your login; {hint}") from None
            if error.code in (400, 403, 404, 409, 413):
                raise BadInput(str(error)) from None
            say(f"spidersvc: {error}")
        except BrokenPipeError:
            raise
        except OSError as error:
            say(f"spidersvc: cannot write {error.filename or 'a file'}: {error.strerror}")
        return ExitCode.FAILED

    return run


@_reporting
def submit(
    server: str, spider: str, arguments: "Arguments", detach: bool, options: argparse.Namespace
) -> int:
    from spidersvc.cli import collect

    return collect.submit(server, spider, arguments, detach, options)


def _client(command: str, options: argparse.Namespace) -> "Client":
    from spidersvc.client.client import Client, chosen_server
    from spidersvc.protocol.jobs import ADMIN, ADMIN_PASSWORD_VARIABLE

    if command not in ADMIN_COMMANDS and not getattr(options, "admin", False):
        return Client.saved(options.server)
    server = chosen_server(options.server)
    password = os.getenv(ADMIN_PASSWORD_VARIABLE) or ask_secret("The admin's password: ")
    return Client(server, ADMIN, password)


@_reporting
def run(command: str, options: argparse.Namespace) -> int:
    from spidersvc.cli import collect, job_views, login

    if command == "login":
        return login.log_in(options)
    client = _client(command, options)
    match command:
        case "watch" | "fetch":
            return collect.collect(client, options, wait=command == "watch")
        case "jobs":
            job_views.show_jobs(client.jobs(), options.json, options.admin)
        case "status":
            job_views.show_job(client.status(options.job, options.client), options.json)
        case "clients":
            job_views.show_clients(client.clients(), options.json)
        case "cancel":
            was = client.cancel(options.job, options.client)
            what = "is cancelled" if was else "had already ended"
            hint = (
                ""
                if options.admin or not was
                else f" Get any rows with: spidersvc watch {options.job}"
            )
            say(f"Job {options.job} {what}.{hint}")
        case "remove":
            client.remove(options.job)
            say(f"The server has deleted the data of job {options.job}.")
        case "revoke":
            client.revoke(options.client)
            say(f"Client {options.client} is revoked, and its jobs are deleted.")
    return ExitCode.DONE
