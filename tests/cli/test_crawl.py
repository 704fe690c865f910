import re
import subprocess

import pytest

from spidersvc.protocol.arguments import MODELS
from tests.support.commands import BIN, ROOT, Result, environment, run
from tests.support.site import Reply, links


def test_options_reach_the_job_and_piped_output_is_plain(serve, tmp_path):
    site = serve(
        {"/": "<title>\x1b[2JHome</title>Tea " + links(*"abcdef"), "*": Reply("tea", delay=0.1)}
    )
    options = ["-k", "Tea", "-k", "link", "--case-sensitive", "--per-host", "3", "--timeout", "1m"]
    process = run("spidersvc", "links", site.url(), *options, "--user-agent", "me/1", cwd=tmp_path)

    (out,) = (tmp_path / "results").iterdir()
    assert process.returncode == 0
    assert Result(process, out).rows[0]["counts"] == {"Tea": 1, "link": 6}
    assert site.log.peak == 3
    assert site.log.visits[0].headers["user-agent"] == "me/1"
    lines = [line.split("\t")[:3] for line in process.stdout.splitlines()]
    assert lines == [[site.url(), "ok", "7"], *([site.url(f"/{n}"), "ok", "0"] for n in "abcdef")]
    assert "\x1b" not in process.stdout + process.stderr
    assert out.name in process.stderr


def test_fail_on_match(serve, tmp_path):
    site = serve({"/": "tea"})
    words = ["search", site.url(), "--fail-on", "match", "-k"]
    assert run("spidersvc", *words, "tea", cwd=tmp_path).returncode == 4
    assert run("spidersvc", *words, "coffee", cwd=tmp_path).returncode == 0


def test_a_reader_that_leaves_early_does_not_change_the_exit_code(serve, tmp_path):
    words = ["search", serve({"/": "tea"}).url(), "-k", "tea", "--fail-on", "match"]
    pipe = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(
        [BIN / "spidersvc", *words], cwd=tmp_path, env=environment(), **pipe
    ) as job:
        job.stdout.close()
    assert job.returncode == 4


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["search"], "at least one keyword"),
        (["links", "--dept", "2"], "did you mean --depth?"),
        (["search", "-k", "tea", "--depth", "1"], "only the audit and links spiders"),
        (["links", "--depth", "-1"], "depth: should be greater than or equal to 0"),
        (["links", "--per-host", "0"], "--per-host: give a whole number above 0"),
        (["links", "--timeout", "soon"], "90s"),
        (["links", "--skip", "nav["], "not a valid CSS selector"),
        (["links", "--exclude", "?sort="], "exclude: '?sort='"),
        (["links", "-k", "caf\udce9"], "keyword"),
        (["links", "--out", "/dev/null/x"], "cannot make the folder"),
        (["links", "--detach"], "needs --server"),
    ],
)
def test_bad_input(serve, tmp_path, words, message):
    site = serve({})
    process = run("spidersvc", *words, site.url(), cwd=tmp_path)
    (line,) = process.stderr.splitlines()
    assert (process.returncode, process.stdout) == (2, "")
    assert message in line
    assert not site.log.connections
    assert not list(tmp_path.iterdir())


def test_help_needs_no_scrapy_and_the_docs_have_every_option():
    process = run("python", "-X", "importtime", "-m", "spidersvc", "links", "--help")
    assert "examples:" in process.stdout
    assert not re.search(r"\| +(scrapy|twisted|distributed)\b", process.stderr)
    docs = "".join(page.read_text() for page in (ROOT / "docs").rglob("*.md"))
    options = set(re.findall(r"--[a-z-]+", process.stdout)) - {"--help"}
    assert {f"--{name.replace('_', '-')}" for name in MODELS["links"].model_fields} - options == {
        "--urls",
        "--approvals",
    }
    assert {"--no-xlsx", "--no-sitemaps"} < options
    # The table of arguments spells --look-in as `look_in`.
    docs += " ".join(f"--{name.replace('_', '-')}" for name in re.findall(r"\| `(\w+)` \|", docs))
    assert [option for option in options if option.replace("--no-", "--") not in docs] == []
