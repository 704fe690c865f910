"""The installed command, away from the checkout."""

import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.support.commands import ROOT, environment, read_rows


def call(*words, **options):
    return subprocess.run(words, check=True, env=environment(), capture_output=True, **options)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_command_works_when_installed_from(serve, tmp_path, source):
    if source == "git" and not shutil.which("git"):
        pytest.skip("git is not on PATH")
    copy = tmp_path / "copy"
    shutil.copytree(ROOT / "spidersvc", copy / "spidersvc", ignore=shutil.ignore_patterns("*.pyc"))
    for name in ("pyproject.toml", "setup.py", "README.md"):
        shutil.copy(ROOT / name, copy)
    if source == "wheel":
        call(sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, copy)
        (package,) = tmp_path.glob("*.whl")
    else:
        author = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        for step in (["init"], ["add", "."], [*author, "commit", "-m", "Copy"]):
            call("git", *step, cwd=copy)
        package = f"git+{copy.as_uri()}"

    # The new environment borrows the dependencies, but not the link to the checkout.
    venv = tmp_path / "venv"
    call(sys.executable, "-m", "venv", "--without-pip", venv)
    (packages,) = venv.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    options = ["--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed"]
    call(venv / "bin/python", "-m", "pip", "install", *options, package, cwd=tmp_path)
    shutil.rmtree(copy)

    where = call(
        venv / "bin/python", "-c", "import spidersvc as s; print(s.__file__)", cwd=tmp_path
    )
    assert Path(where.stdout.decode().strip()).is_relative_to(packages)
    site = serve({"/": '<a href="/large">tea</a>', "/large": "<p>tea " * 20_000})
    call(venv / "bin/spidersvc", "links", site.url(), "-k", "tea", "--xlsx", cwd=tmp_path)
    (out,) = (tmp_path / "results").iterdir()
    assert [row["count"] for row in read_rows(out / "results.jsonl")] == [1, 20_000]
    assert (out / "report.html").stat().st_size > 10_000
    assert (out / "results.xlsx").exists()
