"""The installed command, away from the checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from openpyxl import Workbook

from tests.support.commands import BIN, ROOT, environment, read_rows
from tests.support.pdfs import pdf
from tests.support.pictures import lettering, served
from tests.support.service import Service
from tests.support.site import Reply


def call(*words, env=None, **options):
    process = subprocess.run(words, env=environment(**env or {}), capture_output=True, **options)
    assert process.returncode == 0, process.stderr.decode()
    return process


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


def test_the_main_jobs_work(serve, tmp_path):
    """`make test-lowest` runs this on a command that has the oldest libraries we allow."""
    program = os.environ.get("SPIDERSVC_PROGRAM", BIN / "spidersvc")
    pages = {f"/{file.name}": file.read_text() for file in (ROOT / "examples/site").glob("*.html")}
    pages["/"] = '<a href="/index.html">Shop</a> <a href="/prices.pdf">Prices</a><img src=s>'
    pages["/s"] = served(lettering("Brewster's"))
    pages["/prices.pdf"] = Reply(pdf("Brewster's green tea"), type="application/pdf")
    site = serve(pages)
    book = Workbook()
    book.active.append(["Brewster's"])
    book.save(tmp_path / "words.xlsx")

    def spidersvc(*words):
        home = {"HOME": tmp_path, "XDG_CONFIG_HOME": tmp_path}
        return call(program, *words, cwd=tmp_path, env=home)

    def counts(out):
        assert (tmp_path / out / "results.xlsx").exists()
        rows = read_rows(tmp_path / out / "results.jsonl")
        return {row["url"].removeprefix(site.origin): row["count"] for row in rows}

    job = ["links", site.url(), "--keywords-file=words.xlsx", "--skip=video", "--xlsx"]
    spidersvc("search", site.url(), "-k", "Brewster", "--read-images", "--out=sign")
    assert read_rows(tmp_path / "sign/results.jsonl")[-1]["counts"] == {"Brewster": 1}
    spidersvc(*job, "--exclude=*.zip", "--out=local")
    with Service(tmp_path / "service", program=program) as service:
        spidersvc(*job, "--match=regex", "--out=served", "--server", service.url)
        assert "Look in" in service.user().get("").text
        assert service.admin.get("metrics").ok
    assert counts("local") == counts("served")
    assert counts("local")["/prices.pdf"] == 1
    assert counts("local")["/about.html"] > 0
    assert b"Pages: 6 unchanged." in spidersvc("compare", "local", "served").stderr
