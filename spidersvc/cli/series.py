"""`spidersvc series` and `spidersvc changes`. The client is imported late, for a quick --help."""

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING

from spidersvc.cli.crawl import add_option
from spidersvc.cli.messages import login_password, reporting, say, say_outage
from spidersvc.protocol.arguments import LOCAL_ONLY, USAGES, LinksArguments
from spidersvc.protocol.errors import BadInput, ExitCode

if TYPE_CHECKING:
    from spidersvc.client import Client

# The client sends the content of these files.
_FILES = ("cookies_file", "approvals_file")
_ARGUMENTS = [name for name in USAGES if name in _FILES or name not in (*LOCAL_ONLY, "urls")]

EXAMPLES = {
    "series": """\
examples:
  spidersvc series                           list your series
  spidersvc series brand                     show its runs
  spidersvc series brand --out charts        and get trend.html and trend.csv
  spidersvc series brand --add march         keep the job `march` in it
  spidersvc series brand --every 7d          or --every never
  spidersvc series brand --accept robots     change an option of the runs to come
  spidersvc series brand --pause             or --resume, or --delete

A job starts a series with --series NAME, and --every TIME repeats it.""",
    "changes": """\
examples:
  spidersvc changes --series brand           its latest run, against the one before
  spidersvc changes --series brand 1 4       from run 1 to run 4
  spidersvc changes march april --out diff   two jobs that are still on the service

For result folders on this machine, there is `spidersvc compare`.""",
}


def configure(command: str, parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    parser.epilog = EXAMPLES[command]
    if command == "changes":
        add("old", nargs="?", metavar="OLD", help="a job, or with --series a run's number")
        add("new", nargs="?", metavar="NEW", help="the same; in a series, by default the latest")
        add("--series", metavar="NAME", help="compare two of its runs")
        add("--out", type=Path, metavar="FOLDER", help="get compare.html and its CSV files")
    else:
        add("name", nargs="?", metavar="NAME", help="by default, all are listed")
        add("--add", metavar="JOB", help="keep this job in the series, which is made if new")
        add("--every", metavar="TIME", help="how often it runs again, like 7d; or never")
        one = parser.add_mutually_exclusive_group().add_argument
        one("--pause", dest="paused", action="store_const", const=True, help="start no more runs")
        one("--resume", dest="paused", action="store_const", const=False, help="end the pause")
        one("--delete", action="store_true", help="stop it, and delete what it has kept")
        add("--out", type=Path, metavar="FOLDER", help="get trend.html and trend.csv")
        group = parser.add_argument_group("options of the runs to come; '' resets one")
        for name in _ARGUMENTS:
            add_option(group, name, LinksArguments, show_default=False)
    add("--json", action="store_true", help="print all that the service says")
    add("--server", metavar="URL", help="by default, the last one used")


@reporting
def run(command: str, options: argparse.Namespace) -> int:
    from spidersvc.client import Client

    client = Client.saved(options.server, on_outage=say_outage)
    (_changes if command == "changes" else _series)(client, options)
    return ExitCode.DONE


def _changes(client: "Client", options: argparse.Namespace) -> None:
    from spidersvc.cli.series_views import show_changes

    if not options.series and not options.new:
        raise BadInput("name two jobs, or a series with --series")
    runs = options.old, options.new, options.series
    changes = client.changes(*runs)
    if options.json:
        print(json.dumps(changes, indent=2))
    else:
        show_changes(changes)
    if options.out:
        say(f"Files: {', '.join(map(str, client.fetch_changes(options.out, *runs)))}")


def _series(client: "Client", options: argparse.Namespace) -> None:
    from spidersvc.cli import series_views

    given = {name: getattr(options, name) for name in ("every", "paused", *_ARGUMENTS)}
    given["login_password"] = login_password(options.login_user, options.login_password)
    changes = {k: value for k, value in {**given, "job": options.add}.items() if value is not None}
    if not (name := options.name):
        if changes or options.delete or options.out:
            raise BadInput("name the series")
        listed = client.all_series()
        if options.json:
            print(json.dumps(listed, indent=2))
        else:
            series_views.show_all_series(listed)
        return
    if options.delete:
        if changes or options.out:
            raise BadInput("--delete goes with no other change, nor with --out")
        client.delete_series(name)
        say(f"The server has deleted the series {name}.")
        return
    series = client.set_series(name, **changes) if changes else client.series(name)
    if options.json:
        print(json.dumps(series, indent=2))
    else:
        series_views.show_series(series)
    if options.out:
        say(f"Files: {', '.join(map(str, client.fetch_trend(name, options.out)))}")
