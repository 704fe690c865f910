"""Measures whole processes against servers on loopback, and prints Markdown tables.

It needs Linux, nginx, wget2, npm, a Chromium, and Debian's postgresql-doc-15, python3.11-doc and
apache2-doc. `wordpress` needs what the tests of that site need; see docs/development.md.
The Python peers are installed in .venv-bench on first use.
"""

import argparse
import os
import platform
import subprocess
import tempfile
from pathlib import Path

import psutil

from benchmarks.crawl.measure import Bench
from benchmarks.crawl.sections import SECTIONS


def hardware() -> str:
    listing = subprocess.run(
        ["lscpu"], capture_output=True, text=True, env=os.environ | {"LC_ALL": "C"}
    )
    facts = dict(line.split(":", 1) for line in listing.stdout.splitlines() if ":" in line)
    return (
        f"{len(os.sched_getaffinity(0))} cores of {facts.get('Model name', 'a processor').strip()} "
        f"({platform.machine()}), {psutil.virtual_memory().total / 2**30:.0f} GiB, "
        f"{platform.system()}, Python {platform.python_version()}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.crawl", description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)} (default: all)")
    parser.add_argument("--runs", type=int, default=3, help="runs for each median (default: 3)")
    parser.add_argument("--only", default="", help="only the contenders whose name holds this")
    parser.add_argument(
        "--small", action="store_true", help="a tenth of `scale` and `audit-memory`"
    )
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(sorted(unknown))}")
    if options.runs < 1:
        parser.error("--runs must be at least 1")
    print(f"{hardware()}. Whole processes, median of {options.runs}.")
    with tempfile.TemporaryDirectory(prefix="spidersvc-bench-") as folder:
        bench = Bench(Path(folder), options.runs, options.only, options.small)
        for name in options.sections or SECTIONS:
            psutil.cpu_times_percent()  # The next call reports on the time since this one.
            SECTIONS[name](bench)
            stolen = psutil.cpu_times_percent().steal
            print(f"\nProcessor time taken by a hypervisor meanwhile: {stolen:.1f}%", flush=True)


if __name__ == "__main__":
    main()
