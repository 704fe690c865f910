"""Time and memory of writing the result files, and how the report responds in Chromium.

    python benchmarks/results_files.py

The rows are made up: every second page matches a fifth of the keywords (at least one), with three
passages each. Each case runs in a process of its own, and reads its rows from a file.
"""

import multiprocessing
import random
import resource
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import orjson

from spidersvc.protocol.passages import PagePassage, pack
from spidersvc.protocol.record import JobRecord, StoredRow
from spidersvc.protocol.rows import BLANK_ROW, BrokenLink
from spidersvc.results.files import write_results

CASES = [
    ("links", 1, 1),
    ("links", 10_000, 1),
    ("search", 10_000, 1),
    ("links", 1_000, 200),
    ("links", 10_000, 200),
    ("search", 100_000, 1),
    ("links", 100_000, 1),
]
WORDS = [f"{'aeiou'[n % 5]}{n * 7919 % 10_000:x}" for n in range(2_000)]
# Each is timed in the page, up to the frame that shows its result.
STEPS = {
    "sort by title": "document.querySelector('[data-key=Title]').click()",
    "matches only": "document.querySelector('[value=matches]').click()",
    "filter by text": """const box = document.querySelector('[type=search]');
        box.value = 'page-99'; box.dispatchEvent(new Event('input'))""",
    "next page": "document.querySelector('.listing [data-key=Next]').click()",
}


def make_rows(path: Path, rows: int, keywords: list[str]) -> None:
    chance = random.Random(1)
    passages = [" ".join(chance.choices(WORDS, k=22)) for _ in range(20_000)]
    with path.open("wb") as file:
        for number in range(rows):
            url = f"https://site.example/section-{number % 50}/page-{number}.html"
            found = chance.sample(keywords, max(1, len(keywords) // 5)) if number % 2 else []
            row = {**BLANK_ROW, "url": url, "outcome": "ok"}
            row.update(final_url=url, status=200, content_type="text/html", bytes=20_000, depth=3)
            row.update(title=chance.choice(passages)[:40], words=900, seconds=number % 997 / 1000)
            row.update(count=5 * len(found), counts=dict.fromkeys(found, 5), found_on=url[:31])
            row["snippets"] = {keyword: chance.sample(passages, 3) for keyword in found}
            row["highlights"] = {keyword: [(60, 65)] * 3 for keyword in found}
            packed = pack(
                PagePassage(keyword, text, [(60, 65)], "text", count, 0)
                for keyword, texts in row["snippets"].items()
                for text, count in zip(texts, (3, 1, 1), strict=True)
            )
            file.write(b"%b\n%b\n" % (orjson.dumps(row), packed.hex().encode()))


class FileSource:
    def __init__(self, path: Path) -> None:
        self._path = path

    def rows(self) -> Iterator[StoredRow]:
        with self._path.open("rb") as file:
            for line in file:
                yield StoredRow(line[:-1], passages=bytes.fromhex(next(file).decode()))

    def pending(self) -> Iterator[tuple[str, int]]:
        return iter(())

    def broken_links(self) -> Iterator[BrokenLink]:
        return iter(())


def measure(folder: Path, spider: str, rows: int, keyword_count: int) -> None:
    keywords = WORDS[:keyword_count]
    make_rows(folder / "rows", rows, keywords)
    arguments = {"urls": ["https://site.example/"], "keyword": keywords, "depth": 5}
    now = "2026-01-01T00:00:00Z"
    record = JobRecord(spider, arguments, 1, now, now, 60, "finished")
    began = time.perf_counter()
    write_results(folder, record, FileSource(folder / "rows"))
    seconds = time.perf_counter() - began
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / (1e6 if sys.platform == "darwin" else 1e3)
    report = (folder / "report.html").stat().st_size / 1e6
    print(
        f"| {spider} | {rows:,} | {keyword_count} | {seconds:.3f} | {1e6 * seconds / rows:.0f} "
        f"| {megabytes:.0f} | {report:.1f} |"
    )


def measure_report(path: Path, chromium: str) -> None:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=chromium).new_page()
        began = time.perf_counter()
        tab.goto(path.as_uri())
        tab.wait_for_selector(".rows tbody tr")
        print(f"\nThe last report in Chromium: open {time.perf_counter() - began:.2f} s")
        for name, step in STEPS.items():
            took = tab.evaluate(
                f"""async () => {{ const began = performance.now(); {step};
                await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
                return performance.now() - began; }}"""
            )
            print(f"{name}: {took:.0f} ms")


def main() -> None:
    print("| spider | rows | keywords | seconds | µs a row | peak MB | report MB |")
    print("| --- " * 7 + "|", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        for case in CASES:
            context = multiprocessing.get_context("spawn")
            process = context.Process(target=measure, args=(Path(folder), *case))
            process.start()
            process.join()
        if chromium := shutil.which("chromium"):
            measure_report(Path(folder) / "report.html", chromium)


if __name__ == "__main__":
    main()
