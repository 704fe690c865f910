"""`spidersvc recheck`."""

import argparse
from pathlib import Path

from spidersvc.cli import crawl
from spidersvc.cli.messages import login_password
from spidersvc.cli.service_options import add_service_options, refuse_service_options
from spidersvc.protocol.arguments import Arguments
from spidersvc.protocol.errors import BadInput
from spidersvc.protocol.logins import LOGIN_OPTIONS

EXAMPLES = """\
It says which passages are fixed and which are left. Only a whole audit can say `clear`.

examples:
  spidersvc recheck results/march
  spidersvc recheck results/intranet --cookies-file fresh-cookies.txt --out results/monday

Logins are never stored, so give them again: as options, or as a URL with user:password@."""

_OPTIONS = (
    *("out", "fail_on", "xlsx", "approve", "approvals_file", "list_encoding", "proxy"),
    *("header", "cookies_file", "login_password", *LOGIN_OPTIONS),
)


def configure(command: str, parser: argparse.ArgumentParser) -> None:
    parser.epilog = f"{EXAMPLES}\n{crawl.EXIT_CODES}"
    parser.add_argument(
        "job", metavar="FOLDER", help="a job's result folder, or with --server its name"
    )
    parser.add_argument("urls", nargs="*", metavar="URL", help="a listed URL with its login")
    for name in _OPTIONS:
        crawl.add_option(parser, name, Arguments, show_default=False)
    crawl.add_connection_options(parser)
    add_service_options(parser, "check a job that is still there")


def run(command: str, options: argparse.Namespace) -> int:
    from spidersvc.results.opening import read_summary
    from spidersvc.results.recheck import recheck_arguments

    values = {name: getattr(options, name) for name in ("urls", *_OPTIONS)}
    folder, user = Path(options.job).expanduser(), options.login_user
    if not (user or options.server or options.cookies_file):
        user = read_summary(folder)["arguments"].get("login_user")
    values["login_password"] = login_password(user, options.login_password)
    given = {name: value for name, value in values.items() if value not in (None, [])}
    settings = crawl.settings_of(options)
    if options.server:
        from spidersvc.cli.collect import go_on

        if settings or options.proxy:
            raise BadInput("the service has its own connection settings; drop them, or --server")
        return go_on("recheck", options.job, given, options)
    refuse_service_options(options)
    summary = read_summary(folder)
    user = None if options.cookies_file else summary["arguments"].get("login_user")
    given["login_password"] = login_password(user, options.login_password)
    return crawl.run_here("search", recheck_arguments(folder, summary, given), settings)
