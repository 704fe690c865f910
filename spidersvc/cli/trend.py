"""`spidersvc trend FOLDER...`."""

import argparse
import sys
from pathlib import Path

from spidersvc.cli.folders import writing_to
from spidersvc.cli.messages import say
from spidersvc.protocol.errors import BadInput, ExitCode

EXAMPLES = """\
examples:
  spidersvc trend results/march results/april results/may
  spidersvc trend results/* --out charts

Runs are ordered by when their pages were fetched. In a pipe, the output is the lines of trend.csv,
separated by tabs."""


def configure(command: str, parser: argparse.ArgumentParser) -> None:
    parser.epilog = EXAMPLES
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER", help="a run's results")
    parser.add_argument(
        "--out",
        type=Path,
        metavar="FOLDER",
        help="where trend.html and trend.csv go (default: the latest run's folder)",
    )


def run(command: str, options: argparse.Namespace) -> int:
    from spidersvc.cli.display import print_fields
    from spidersvc.cli.series_views import show_trend
    from spidersvc.protocol.summary import run_order
    from spidersvc.results.compare.comparable import baseline, differs_in
    from spidersvc.results.naming import subject
    from spidersvc.results.opening import read_summary
    from spidersvc.results.trend import run_totals, trend_lines, write_trend

    given: dict[Path, Path] = {folder.resolve(): folder for folder in options.folders}
    summaries = {folder: read_summary(folder) for folder in given.values()}
    folders = sorted(summaries, key=lambda folder: run_order(summaries[folder]))
    runs = []
    for place, folder in enumerate(folders):
        summary, earlier = summaries[folder], map(summaries.__getitem__, reversed(folders[:place]))
        old = baseline(summary, ((each, each) for each in earlier)) or summary
        own = {"job": folder.resolve().name, "differs_in": differs_in(old, summary)}
        runs.append(run_totals(folder, summary) | own)
    if not any(run["keywords"] for run in runs):
        raise BadInput("none of these runs counted a keyword, so there is no trend")
    out = options.out or folders[-1]
    with writing_to(out):
        paths = write_trend(runs, subject(summaries[folders[-1]]), out)
    if sys.stdout.isatty():
        show_trend(runs)
    else:
        for line in trend_lines(runs):
            print_fields(*line)
    sys.stdout.flush()
    for folder, each in zip(folders, runs, strict=True):
        if names := ", ".join(each["differs_in"]):
            say(f"{folder} differs from the run before it in: {names}.")
    say(f"Chart: {paths[0]}. Beside it: {paths[1].name}")
    return ExitCode.DONE
