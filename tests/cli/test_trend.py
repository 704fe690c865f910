import json

from tests.results.folders import read_csv
from tests.support.commands import run
from tests.support.site import Reply
from tests.upgrade.test_version_1 import unpack

KEYWORDS = ["-k", "tea", "-k", "</script>=1"]


def test_a_run_with_gaps_is_not_shown_as_a_drop(tmp_path, serve):
    site = serve({"/a": "tea tea", "/b": "tea"})
    for name, page in {"whole": "tea tea", "gaps": Reply(status=403), "drop": "none"}.items():
        site.pages["/a"] = page
        run(
            "spidersvc",
            "search",
            site.url("/a"),
            site.url("/b"),
            *KEYWORDS,
            "--out",
            tmp_path / name,
        )
    made = run("spidersvc", "trend", "drop", "whole", "gaps", "--out", "charts", cwd=tmp_path)
    assert made.returncode == 0, made.stderr
    lines = read_csv(tmp_path / "charts/trend.csv")
    assert [(line["job"], line["count"], line["gaps"], line["verdict"]) for line in lines] == [
        ("whole", "3", "0", "found"),
        ("whole", "0", "0", "clear"),
        ("gaps", "1", "1", "found"),
        ("gaps", "0", "1", "unknown"),
        ("drop", "1", "0", "found"),
        ("drop", "0", "0", "clear"),
    ]


def test_runs_that_start_within_one_second_keep_their_order(tmp_path, serve):
    url = serve({"/": "tea"}).url("/")
    for name, fraction in {"first": ".100", "second": ".700"}.items():
        run("spidersvc", "search", url, "-k", "tea", "--out", tmp_path / name)
        path = tmp_path / name / "summary.json"
        summary = json.loads(path.read_text())
        assert summary["started"][19] == "."
        path.write_text(json.dumps({**summary, "started": f"2026-03-01T09:00:00{fraction}+00:00"}))
    run("spidersvc", "trend", "second", "first", "--out", ".", cwd=tmp_path)
    assert [(line["job"], line["started"]) for line in read_csv(tmp_path / "trend.csv")] == [
        ("first", "2026-03-01T09:00:00Z"),
        ("second", "2026-03-01T09:00:00Z"),
    ]


def test_folders_of_the_first_release_have_a_trend(tmp_path):
    with unpack("finished", tmp_path):
        made = run("spidersvc", "trend", "links", "search", "--out", ".", cwd=tmp_path)
    lines = read_csv(tmp_path / "trend.csv")
    assert {(line["job"], line["passages"]) for line in lines} == {("links", ""), ("search", "")}
    assert "differs from the run before it in: match, spider" in made.stderr


def test_a_folder_without_results_is_named(tmp_path):
    made = run("spidersvc", "trend", "nothing", cwd=tmp_path)
    assert (made.returncode, "nothing is not a result folder" in made.stderr) == (2, True)
