import re
import subprocess
import sys

from spidersvc.cli.tables import print_results
from tests.results.folders import page, unread, write
from tests.results.terminal import Terminal
from tests.support.commands import run, wait_for
from tests.support.site import Reply
from tests.web.pages import Held

TRICKY = "<title>[bold]Thé[/x]\t\x1b]0;owned\x07</title>tea tea"


def test_piped_output_is_plain_data(serve, tmp_path):
    site = serve({"/": TRICKY})
    words = [site.url(), site.url("/gone"), "-k", "tea", "--out", tmp_path / "out"]
    process = run("spidersvc", "search", *words)

    read, failed = (line.split("\t") for line in process.stdout.splitlines())
    assert read[:3] == [site.url(), "ok", "2"]
    assert read[5].startswith("[bold]Thé[/x] ")
    assert failed[:3] == [site.url("/gone"), "http_error", ""]
    assert "\x1b" not in process.stdout + process.stderr
    assert "1 page read, 2 matches on 1 page, 1 failed" in process.stderr
    assert str(tmp_path / "out") in process.stderr


def test_a_terminal_shows_downloads_in_flight_and_then_a_table(serve, tmp_path):
    held = Held()
    site = serve({"/": TRICKY, "/slow": held, "/no": Reply(status=403)})
    urls = map(site.url, ["/", "/slow", "/no"])
    terminal = Terminal("search", *urls, "-k", "tea", "--out", tmp_path / "out")
    try:
        wait_for(lambda: re.search(r"2 done of 3 found.*\n.*1 failed\n +25%.*/slow", terminal.text))
    finally:
        held.go.set()

    assert terminal.wait() == 0
    assert re.search(r"\[bold\]Thé\[/x\].* 2 .*s\n", terminal.text)
    assert re.search(r"/no +blocked: .*403", terminal.text)
    assert f"Report: {tmp_path / 'out' / 'report.html'}" in terminal.text
    assert b"\x1b]" not in terminal.raw
    assert terminal.raw.rfind(b"\x1b[?25h") > terminal.raw.rfind(b"\x1b[?25l")  # the cursor is back


def test_a_large_job_shows_its_best_rows_within_the_width(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "70")
    rows = [page(f"/{'far/' * 30}{n}.html", {"tea": n + 1}, title="茶" * 80) for n in range(100)]
    rows += [unread(f"/{n}", "timeout", detail="No answer. " * 5) for n in range(20)]
    print_results(tmp_path, write(tmp_path, rows, "search", record={"ending": "interrupted"}))
    lead, text = capsys.readouterr().out.split("and 99 more pages\n")

    assert lead.startswith("Found: 1 passage, with 5,050 matches on 100 pages.")
    assert f"20 URLs timed out: run `spidersvc retry {tmp_path}`" in lead
    assert re.findall(r"/(\d+)\.html", text) == [str(n) for n in range(99, 84, -1)]
    assert max(len(line) + line.count("茶") for line in text.split("Report:")[0].splitlines()) <= 70
    assert "And 12 more." in text
    assert "Incomplete: the job was stopped" in text


def test_a_job_in_a_pipe_imports_nothing_heavy():
    code = """
import sys, spidersvc.results.files, spidersvc.cli.display as display
with display.progress_view() as view:
    view.update({})
print(*{"rich", "xlsxwriter", "scrapy", "pydantic"} & sys.modules.keys())"""
    process = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
    assert (process.stdout.strip(), process.stderr) == (b"", b"")
