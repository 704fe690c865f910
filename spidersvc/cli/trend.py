"""`spidersvc trend FOLDER...`."""

import argparse
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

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
    from spidersvc.results.opening import read_summary
    from spidersvc.results.trend import run_totals, trend_lines, write_trend

    given: dict[Path, Path] = {folder.resolve(): folder for folder in options.folders}
    summaries = {folder: read_summary(folder) for folder in given.values()}
    folders = sorted(summaries, key=lambda folder: run_order(summaries[folder]))
    runs = [{**run_totals(each, summaries[each]), "job": each.resolve().name} for each in folders]
    if not any(run["keywords"] for run in runs):
        raise BadInput("none of these runs counted a keyword, so there is no trend")
    out = options.out or folders[-1]
    with writing_to(out):
        paths = write_trend(runs, "Keywords over time", out)
    if sys.stdout.isatty():
        show_trend(runs)
    else:
        for line in trend_lines(runs):
            print_fields(*line)
    sys.stdout.flush()
    for warning in _differences(folders, summaries):
        say(warning)
    say(f"Chart: {paths[0]}. Beside it: {paths[1].name}")
    return ExitCode.DONE


def _differences(folders: list[Path], summaries: Mapping[Path, Mapping[str, Any]]) -> list[str]:
    """Warnings for runs whose arguments changed, as that can look like a rise or a drop."""
    from spidersvc.protocol.arguments import USAGES, LinksArguments

    runs = [LinksArguments.filled_in(summaries[folder]["arguments"]) for folder in folders]
    deciding = [name for name, usage in USAGES.items() if usage.changes]
    warnings = []
    for folder, before, now in zip(folders[1:], runs, runs[1:], strict=False):
        if changed := [name for name in deciding if before[name] != now[name]]:
            warnings.append(f"{folder} differs from the run before it in: {', '.join(changed)}.")
    return warnings
