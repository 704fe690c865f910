"""`spidersvc recount`."""

import argparse
from pathlib import Path
from typing import Any

from spidersvc.archive.notes import FILE_NAME
from spidersvc.archive.recount import RECOUNT_ARGUMENTS, recount_arguments
from spidersvc.cli import crawl
from spidersvc.cli.messages import say
from spidersvc.cli.service_options import add_service_options, refuse_service_options
from spidersvc.protocol.arguments import Arguments
from spidersvc.protocol.errors import BadInput
from spidersvc.protocol.summary import stored_summary

_OF_ONE_RUN = {"out", "fail_on", "keywords_file", "approvals_file", "list_encoding"}

EXAMPLES = """\
No request is made. Keywords and rules that you do not give stay as they were in the first job.

examples:
  spidersvc recount results/march -k "Old Product" -k "Old Slogan"
  spidersvc recount results/march -k tea --match word --out results/march-tea
  spidersvc recount results/march --approvals-file reviewed.xlsx"""


def configure(command: str, parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s FOLDER [-k WORD...] [options]"
    parser.epilog = f"{EXAMPLES}\n{crawl.EXIT_CODES}"
    parser.add_argument(
        "folder", metavar="FOLDER", help=f"results with a {FILE_NAME}, or that file"
    )
    for name in RECOUNT_ARGUMENTS:
        crawl.add_option(parser, name, Arguments, show_default=False)
    crawl.add_connection_options(parser)
    add_service_options(parser, "FOLDER names a job there: count it there")
    # Accepted and ignored, so that the first job's command line can be reused.
    for flag in ("--header", "--cookies-file", "--login-page", "--login-user", "--proxy"):
        parser.add_argument(flag, dest="unused", help=argparse.SUPPRESS)


def _pages_in(folder: Path) -> Path:
    pages = folder / FILE_NAME if folder.is_dir() else folder
    if not folder.exists():
        raise BadInput(f"there is no folder {folder}")
    if not pages.exists():
        raise BadInput(f"{folder} has no {FILE_NAME}: only a job run with --keep-pages keeps them")
    return pages


def _with_earlier_rules(folder: Path, given: dict[str, Any]) -> tuple[Path, dict[str, Any]]:
    """A recount keeps no pages. To count it again, take those that it read, and its rules."""
    if not (folder / FILE_NAME).exists() and (folder / "summary.json").exists():
        earlier = stored_summary(folder)["arguments"]
        read = [Path(name) for name in earlier.get("archive") or ()]
        if len(read) == 1 and read[0].name == FILE_NAME:
            if not read[0].exists():
                raise BadInput(f"{folder} was counted from {read[0]}: give that file's folder")
            names = (earlier.keys() & RECOUNT_ARGUMENTS) - _OF_ONE_RUN
            names -= {"keyword"} if given.get("keywords_file") else set()
            return read[0], {name: earlier[name] for name in names} | given
    return _pages_in(folder), given


def _run_on_service(given: dict[str, Any], options: argparse.Namespace) -> int:
    from spidersvc.cli.collect import go_on
    from spidersvc.lists import with_files_read

    # Which keywords are needed depends on the first job, which only the service knows.
    rules = {name: value for name, value in given.items() if name != "fail_on"}
    read = with_files_read(Arguments.parse(rules, urls_required=False), say)
    files = {"keywords_file", "approvals_file", "list_encoding"}
    values = {name: given[name] for name in given.keys() - files} | {"keyword": read.keyword}
    if given.get("approvals_file"):
        values["approvals"] = read.approvals or "[]"
    return go_on("recount", options.folder, values, options)


def run(command: str, options: argparse.Namespace) -> int:
    values = {name: getattr(options, name) for name in RECOUNT_ARGUMENTS}
    given = {name: value for name, value in values.items() if value is not None}
    if options.server:
        return _run_on_service(given, options)
    refuse_service_options(options)
    spider, values = recount_arguments(
        *_with_earlier_rules(Path(options.folder).expanduser(), given)
    )
    return crawl.run_here(spider, values, crawl.settings_of(options))
