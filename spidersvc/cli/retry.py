"""`spidersvc retry`."""

import argparse

from spidersvc.cli import crawl
from spidersvc.cli.messages import login_password
from spidersvc.protocol.arguments import LinksArguments
from spidersvc.protocol.errors import BadInput
from spidersvc.protocol.logins import LOGIN_OPTIONS

EXAMPLES = """\
examples:
  spidersvc retry results/march
  spidersvc retry results/march --depth 10 --max-pages 500000
  spidersvc retry results/intranet --cookies-file fresh-cookies.txt

Logins are never stored, so give them again: as options, or as URLs with user:password@."""

_OPTIONS = (
    *("depth", "max_pages", "header", "cookies_file", "proxy", "accept", "fail_on", "xlsx"),
    *("approve", "approvals_file", "list_encoding"),
)
_LOGIN = (*LOGIN_OPTIONS, "login_password")


def configure(command: str, parser: argparse.ArgumentParser) -> None:
    parser.epilog = f"{EXAMPLES}\n{crawl.EXIT_CODES}"
    parser.add_argument(
        "folder", metavar="FOLDER", help="a job's result folder, or with --server its name"
    )
    parser.add_argument("urls", nargs="*", metavar="URL", help="a listed URL with its login")
    for name in (*_OPTIONS, *_LOGIN):
        crawl.add_option(parser, name, LinksArguments, show_default=False)
    crawl.add_connection_options(parser)
    group = parser.add_argument_group("on a service")
    group.add_argument("--server", metavar="URL", help="retry a job that is still there")
    group.add_argument("--detach", action="store_true", help="only start it")
    group.add_argument("--keep", action="store_true", help="leave it there, to retry or recount")
    group.add_argument("--out", metavar="FOLDER", help="where its results go")


def run(command: str, options: argparse.Namespace) -> int:
    from spidersvc.job.retry import stored_job

    given = {name: getattr(options, name) for name in ("urls", *_OPTIONS, *_LOGIN)}
    user = options.login_user
    if not (user or options.server or options.cookies_file):
        user = stored_job(options.folder)["arguments"].get("login_user")
    if user:
        given["login_password"] = login_password(user, options.login_password)
    values = {name: value for name, value in given.items() if value is not None}
    settings = crawl.settings_of(options)
    if options.server:
        from spidersvc.cli.collect import go_on

        if settings or options.proxy:
            raise BadInput("the service has its own connection settings; drop them, or --server")
        values = {name: value for name, value in (values | {"out": options.out}).items() if value}
        return go_on("retry", options.folder, values, options)
    for name in ("detach", "keep", "out"):
        if getattr(options, name):
            raise BadInput(f"--{name} needs --server")
    spider = stored_job(options.folder)["spider"]
    return crawl.run_here(spider, values | {"out": options.folder, "retry": True}, settings)
