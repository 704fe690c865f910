"""Pages that React builds from a file which each of them fetches."""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.crawl.measure import Bench, Command, table
from benchmarks.crawl.servers import Nginx, nginx
from spidersvc.browser.program import find_browser
from spidersvc.protocol.programs import INSTALL_BROWSER

CONNECTIONS = "8"
_PAGE = """<!doctype html><title>Page</title><div id="root"></div>
<script src="/react.js"></script><script src="/react-dom.js"></script><script>
function App() {
  const [text, setText] = React.useState("Loading");
  React.useEffect(() => { fetch("/%d.txt").then(r => r.text()).then(setText) }, []);
  return React.createElement("p", null, text);
}
ReactDOM.createRoot(root).render(React.createElement(App));
</script>"""


def _matches_on(number: int) -> int:
    return 1 + number % 7


@contextmanager
def _react_site(bench: Bench, pages: int) -> Iterator[Nginx]:
    if not find_browser():
        sys.exit(f"no browser was found: {INSTALL_BROWSER}")
    (root := bench.folder / "react").mkdir(exist_ok=True)
    install = ["npm", "install", "--silent", "--ignore-scripts", "--no-save", "--prefix", root]
    subprocess.run([*install, "react@18.3.1", "react-dom@18.3.1"], check=True)
    for name in ("react", "react-dom"):
        library = root / "node_modules" / name / "umd" / f"{name}.production.min.js"
        shutil.copy(library, root / f"{name}.js")
    for number in range(pages):
        (root / f"{number}.html").write_text(_PAGE % number)
        text = f"Story {number}. " + "Green tea is dried at once. " * _matches_on(number)
        (root / f"{number}.txt").write_text(text)
    with nginx(bench.folder, root) as server:
        yield server


def _urls_file(bench: Bench, server: Nginx, pages: int) -> Path:
    path = bench.folder / f"react{pages}.txt"
    path.write_text("\n".join(f"{server.origin}/{number}.html" for number in range(pages)))
    return path


def _ours(bench: Bench, urls: Path) -> Command:
    return bench.ours("search", "--urls-file", urls, "-k", "tea", "--per-host", CONNECTIONS)


def _right_pages(work: Path) -> int:
    rows = map(json.loads, (work / "results" / "results.jsonl").read_text().splitlines())
    return sum(row["count"] == _matches_on(int(Path(row["url"]).stem)) for row in rows)


def react(bench: Bench) -> None:
    with _react_site(bench, 100) as server:
        urls = _urls_file(bench, server, 100)
        task = (str(urls), "tea", CONNECTIONS, str(find_browser()))
        commands = {"spidersvc": _ours(bench, urls)}
        if bench.only != "spidersvc":
            commands["scrapy-playwright, `networkidle`"] = bench.peer("scrapyplaywright", *task)
        figures = bench.compare(server, commands, check=_right_pages)
    slowest = list(figures.values())[-1].seconds
    table(
        f"`search` on 100 React pages ({CONNECTIONS} connections)",
        ("", "right, in the worst run", "requests", "seconds", "speed"),
        [
            (
                name,
                f"{f.right}",
                f"{f.requests:.0f}",
                f"{f.seconds:.1f}",
                f"{slowest / f.seconds:.1f}x",
            )
            for name, f in figures.items()
        ],
    )
