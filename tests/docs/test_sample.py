"""What `make run` prints."""

import re

import pytest

from tests.browser.conftest import has_browser  # noqa: F401
from tests.support.commands import ROOT, run


def sample(folder, **env):
    env = {"URL": "", "KEYWORD": "", **env}
    process = run("python", ROOT / "examples/try_it.py", cwd=folder, env=env)
    assert process.returncode == 0, process.stderr
    return without_ports(process.stderr)


def without_ports(text):
    return re.sub(r"127\.0\.0\.1:\d+", "127.0.0.1", text)


@pytest.mark.usefixtures("has_browser")
def test_the_readme_shows_its_verdict_and_passages(tmp_path):
    readme = without_ports((ROOT / "README.md").read_text())
    shown = re.findall(r"^ \d\. (.*)\n +(.*) · (.*)", readme, re.M)
    verdict, *lines = sample(tmp_path).splitlines()
    assert f"\n{verdict}\n" in readme
    assert [where.split()[0] for _, where, _ in shown] == ["picture", "text", "tab"]
    assert lines[:3] == [f"Passage: “{text}” ({where}, {page})" for text, where, page in shown]


def test_without_a_browser_the_tab_is_possible_and_a_message_says_why(tmp_path):
    said = sample(tmp_path, PATH="", BROWSER_PATH="", PLAYWRIGHT_BROWSERS_PATH=tmp_path)
    assert "Possible: “Start the day" in said
    assert "No Chromium, Chrome or Edge was found" in said
