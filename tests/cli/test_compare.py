import re

import pytest

from tests.results.folders import page, read_csv, unread, write
from tests.results.terminal import Terminal
from tests.support.commands import run
from tests.support.site import Reply, links, redirect


def contents(*folders):
    return {path: path.read_bytes() for folder in folders for path in folder.iterdir()}


def test_two_real_runs_of_a_rename_audit(serve, crawl):
    pages = {
        "/": links("/fixed", "/deleted", "/flaky", "/moved"),
        "/fixed": "Acme Acme",
        "/deleted": "Acme",
        "/flaky": "Acme " + links("/behind"),
        "/behind": "Acme",
        "/moved": "Acme",
    }
    site = serve(pages)
    old = crawl("links", urls=site.url(), keyword="Acme").out
    del pages["/deleted"]
    pages["/fixed"] = "Zenith " + links("/fresh")
    pages["/flaky"] = Reply(status=403)
    pages["/moved"], pages["/here"], pages["/fresh"] = redirect("/here"), "Acme", "Acme"
    new = crawl("links", urls=site.url(), keyword="Acme").out
    before = contents(old, new)

    process = run("spidersvc", "compare", old, new)

    assert process.returncode == 0
    lines = read_csv(new / "compare.csv")
    assert {
        line["url"].removeprefix(site.origin): (line["change"], line["old"], line["new"])
        for line in lines
    } == {
        "/fixed": ("changed", "2", "0"),
        "/here": ("moved", "1", "1"),
        "/fresh": ("added", "", "1"),
        "/deleted": ("removed", "1", ""),
        "/flaky": ("unknown", "1", ""),
        "/behind": ("unknown", "1", ""),
    }
    assert process.stdout.splitlines() == ["\t".join(line.values()) for line in lines]
    (total,) = read_csv(new / "compare-keywords.csv")
    assert [total[name] for name in ("old", "new", "difference", "unknown_old")] == [
        "4",
        "2",
        "-2",
        "2",
    ]
    assert "may still be there" in process.stderr
    assert site.url("/behind") in (new / "compare.html").read_text()
    assert before.items() <= contents(old, new).items()


def test_on_a_terminal_and_into_another_folder(tmp_path):
    old, new, out = tmp_path / "old", tmp_path / "new", tmp_path / "a" / "b"
    write(old, [page("/", {"tea": 2}, title="=1+1")])
    write(new, [unread("/", "timeout")], case_sensitive=True)
    before = contents(old, new)
    terminal = Terminal("compare", old, new, "--out", out)

    assert terminal.wait() == 0
    assert re.search(r"site.example/ +2 +unknown", terminal.text)
    assert re.search(r"tea +0 \+ 2 +0 \+ unknown", terminal.text)
    assert "case_sensitive was false, now true" in " ".join(terminal.text.split())
    assert read_csv(out / "compare.csv")[0]["title"] == "'=1+1"
    assert contents(old, new) == before


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("summary.json", None, "is not a result folder"),
        ("summary.json", '{"format_version": 99}', "format version 99"),
        ("results.jsonl", None, "cannot read"),
        ("results.jsonl", "", "has 0 rows, but its summary says 1"),
        ("results.jsonl", '{"url": "https://si', "line 1 is not JSON"),
        ("results.jsonl", "{}\n", "line 1 is not a row"),
    ],
)
def test_a_damaged_folder_is_refused(tmp_path, name, content, cause):
    old, new = tmp_path / "old", tmp_path / "new"
    for folder in (old, new):
        write(folder, [page("/", {"tea": 1})])
    (new / name).unlink()
    if content is not None:
        (new / name).write_text(content)

    process = run("spidersvc", "compare", old, new)

    assert (process.returncode, process.stdout) == (2, "")
    (line,) = process.stderr.splitlines()
    assert cause in line
    assert not (new / "compare.csv").exists()


def test_out_cannot_name_a_result_file(tmp_path):
    write(tmp_path, [page("/")])
    before = contents(tmp_path)
    process = run("spidersvc", "compare", tmp_path, tmp_path, "--out", tmp_path / "results.csv")

    assert process.returncode == 2
    assert contents(tmp_path) == before
