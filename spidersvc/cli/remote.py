"""The commands for jobs on a service. It imports the client late, so that --help is quick."""

import argparse
import os
from typing import TYPE_CHECKING

from spidersvc.cli.messages import ask_secret, reporting, say, say_outage
from spidersvc.protocol.errors import ExitCode

if TYPE_CHECKING:
    from spidersvc.client import Client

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


def configure(command: str, parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    parser.epilog = EXAMPLES.get(command)
    if command == "login":
        add("server", nargs="?", metavar="SERVER", help="by default, the last one used")
        add("--invite", metavar="CODE", help="the operator's invite code, if one is needed")
        add("--code", nargs="?", const="", metavar="ID:SECRET", help="asked for, if left out")
        add("--share", action="store_true", help="print a code to log in with elsewhere")
        add("--codes", action="store_true", help="list your login codes")
        add("--withdraw", metavar="ID", help="end that code and its logins, or `all` but this one")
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


def _client(command: str, options: argparse.Namespace) -> "Client":
    from spidersvc.client.client import Client, chosen_server
    from spidersvc.protocol.jobs import ADMIN, ADMIN_PASSWORD_VARIABLE

    if command not in ADMIN_COMMANDS and not getattr(options, "admin", False):
        return Client.saved(options.server, on_outage=say_outage)
    server = chosen_server(options.server)
    password = os.getenv(ADMIN_PASSWORD_VARIABLE) or ask_secret("The admin's password: ")
    return Client(server, ADMIN, password, on_outage=say_outage)


@reporting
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
            hint = f" Get any rows with: spidersvc watch {options.job}"
            say(f"Job {options.job} {what}.{hint if was and not options.admin else ''}")
        case "remove":
            client.remove(options.job)
            say(f"The server has deleted the data of job {options.job}.")
        case "revoke":
            client.revoke(options.client)
            say(f"Client {options.client} is revoked, and its jobs are deleted.")
    return ExitCode.DONE
