"""Auditing a built site without a server, by the command and by the GitHub Action."""

import json
import re
import subprocess

from tests.results.folders import read_csv
from tests.support.commands import BIN, ROOT, Result, environment, run
from tests.support.site import links


def build(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def test_the_folder_is_read_and_nothing_outside_it(serve, tmp_path, browser):
    site, other = serve({"*": "Northfield live"}), serve({"*": "//"}, host="127.0.0.2")
    escapes = ("..%2Fsecret.html", "%2e%2e/secret.html", f"/docs/{tmp_path}/secret.html", "%00")
    build(tmp_path, {"secret.html": "Northfield secret", "private/index.html": "Northfield secret"})
    public = build(
        tmp_path / "public",
        {
            "index.html": "<h1>Home</h1>" + links("about", "team", "app.html", "gone", *escapes),
            "about.html": "<h1>About</h1><p>Northfield was our name, for many a year and day.",
            "team/index.html": "<h1>Team</h1><p>Northfield team</p>" + links("../inner/"),
            "old pages/é.html": "<meta charset=utf-8><h1>Old</h1><p>Northfield orphan",
            "llms.txt": "Northfield text",
            "app.html": f'<body><script src="a.js"></script><script src="{other.url()}"></script>',
            "a.js": "document.body.append('North' + 'field by script'); fetch('used.json')",
            **dict.fromkeys(("used.json", "staff.json", "old/news.xml", "b.js", "_headers"), "1"),
        },
    )
    (public / "link.html").symlink_to("../secret.html")
    (public / "linked").symlink_to(tmp_path / "private")
    (public / "inner").symlink_to("team")
    words = site.url("/docs/"), "-k", "Northfield", "--folder", "public", "--out", "out"
    result = Result(run("spidersvc", "audit", *words, cwd=tmp_path), tmp_path / "out")

    rows = result.by_path(site)
    found = {line["passage"]: line for line in read_csv(result.out / "passages.csv")}
    assert {text.split()[1] for text in found} == {"was", "team", "orphan", "by", "text"}
    assert result.summary["matches"] == 6  # The team's page is also at inner/.
    assert rows["/docs/old%20pages/%C3%A9.html"]["sitemap_only"]
    assert rows["/docs/gone"]["status"] == 404
    assert rows["/docs/link.html"]["gap"] == rows["/docs/linked"]["gap"] == "not_archived"
    things = read_csv(result.out / "not-examined.csv")
    unused = {line["thing"] for line in things if line["kind"] == "unused"}
    assert unused == {site.url("/docs/staff.json"), site.url("/docs/old/news.xml")}
    assert "Passage: “Northfield orphan”" in result.process.stderr

    (public / "about.html").write_text("<h1>About</h1><p>We have a new name.")
    again = run("spidersvc", "recheck", result.out, "--out", tmp_path / "again")
    assert "Checked again: 1 fixed, 4 left." in again.stderr
    assert not site.log.connections
    assert not other.log.connections


def test_the_action_writes_its_summary_and_fails_on_a_match(tmp_path):
    odd = "--help $(touch ran) `touch ran` \"'"
    build(tmp_path, {"my site/index.html": f"<p>Northfield Road<p>::error::{odd} | *Northfield*"})
    (tmp_path / "approvals.csv").write_text("phrase,reason\nNorthfield Road,a street\n")
    action = (ROOT / "action.yml").read_text()
    assert not re.search(r"(?m)^ *run:.*\$\{\{|^ {8}[^A-Z#].*\$\{\{", action)
    names = re.findall(r"(INPUT_\w+): \$\{\{ inputs", action)
    (tmp_path / "spidersvc").mkdir()
    (tmp_path / "spidersvc/bin").symlink_to(BIN.resolve())
    inputs = dict.fromkeys(names, "") | {
        "INPUT_URL": "https://site.example",
        "INPUT_KEYWORDS": f"Northfield\n{odd}\n",
        "INPUT_FOLDER": "my site",
        "INPUT_APPROVALS_FILE": "approvals.csv",
        "INPUT_FAIL_ON": "match",
        "INPUT_OPTIONS": "--render=never\n\n--skip=nav, footer\n",
    }
    runner = {"GITHUB_STEP_SUMMARY": "step.md", "GITHUB_OUTPUT": "output", "RUNNER_TEMP": tmp_path}
    env = environment(**inputs, **runner, GITHUB_ACTION_PATH=ROOT)
    script = re.findall(r"run: (bash .*)", action)[-1]
    step = subprocess.run(["bash", "-c", script], cwd=tmp_path, env=env, capture_output=True)

    assert step.returncode == 4, step.stdout
    first, *_, last = step.stdout.decode().splitlines()
    assert last == f"::{first.removeprefix('::stop-commands::')}::"
    assert not (tmp_path / "ran").exists()
    verdict, _, out, _ = (tmp_path / "output").read_text().splitlines()
    assert verdict == "verdict=found"
    summary = json.loads((tmp_path / out / "summary.json").read_text())
    assert (summary["keywords"][odd]["count"], summary["approved_passages"]) == (1, 1)
    assert r"\| \*<b>Northfield</b>\*" in (tmp_path / "step.md").read_text()
