"""Two real documentation sites, from Debian's packages."""

import mimetypes
from pathlib import Path
from urllib.parse import unquote

import pytest

from tests.support.commands import Result, run, without_times
from tests.support.site import Reply

# Pages that a package ships although nothing links to them.
UNLINKED = {
    "postgresql-doc-15": set(),
    "python3.11": {
        "distutils/_setuptools_disclaimer.html",
        "distutils/packageindex.html",
        "distutils/uploading.html",
        "includes/wasm-notavail.html",
    },
}


@pytest.mark.long
@pytest.mark.parametrize("package", UNLINKED)
def test_every_linked_page_is_read_once_and_both_commands_agree(serve, crawl, tmp_path, package):
    folder = Path("/usr/share/doc", package, "html")
    if not folder.is_dir():
        pytest.skip(f"the documentation in {folder} is not installed")

    def from_disk(visit):
        path = folder / unquote(visit.path[1:])
        if not path.is_file():
            return Reply("", 404)
        return Reply(path.read_bytes(), type=mimetypes.guess_type(path)[0])

    site = serve({"*": from_disk})
    crawled = crawl("links", urls=site.url("/index.html"), keyword="table", depth=50)
    read = {path[1:]: row for path, row in crawled.by_path(site).items() if row["outcome"] == "ok"}
    on_disk = {str(path.relative_to(folder)) for path in folder.rglob("*.html")}
    assert on_disk - set(read) == UNLINKED[package]
    assert len(site.log.paths) == len(set(site.log.paths))

    (tmp_path / "urls.txt").write_text("\n".join(row["url"] for row in read.values()))
    out = tmp_path / "searched"
    words = ["search", "--urls-file", tmp_path / "urls.txt", "-k", "table", "--out", out]
    searched = Result(run("spidersvc", *words), out)
    assert searched.summary["matches"] == crawled.summary["matches"] > 1000
    unplaced = [{**row, "depth": None, "found_on": None} for row in read.values()]
    assert without_times(searched.rows) == without_times(unplaced)
