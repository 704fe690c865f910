"""The files in a built folder that a crawl has not met. They are published all the same."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from spidersvc.archive.built import PAGES, BuiltSite, Outside
from spidersvc.journal.database import Journal
from spidersvc.journal.files import names_met
from spidersvc.protocol.patterns import compile_url_pattern
from spidersvc.protocol.record import Unexamined

# These show nothing unless a page loads them.
_CODE = (".js", ".mjs", ".css", ".map", ".wasm", ".woff", ".woff2", ".ttf", ".otf", ".eot")
_FOR_THE_HOST = ("_headers", "_redirects", "CNAME")


def unused_files(journal: Journal, arguments: Mapping[str, Any]) -> Iterator[Unexamined]:
    """Pages and documents are not among them, as the crawl reads those."""
    site, met = BuiltSite(Path(arguments["folder"]), arguments["folder_url"]), set()
    for name in set(names_met(journal)):
        with suppress(Outside, ValueError):
            met.add(site.file_at(name) if name.startswith("http") else None)
    excluded = [compile_url_pattern(pattern) for pattern in arguments["exclude"]]
    for file in site.files(without=journal.folder.resolve()):
        if _may_have_content(file) and file.resolve() not in met:
            url = site.url_of(file)
            if not any(pattern.search(url) for pattern in excluded):
                yield Unexamined("unused", url, 0, url)


def _may_have_content(file: Path) -> bool:
    name = file.name
    if name.startswith(".") or name in _FOR_THE_HOST or name.lower().endswith(PAGES + _CODE):
        return False
    is_packed_copy = file.suffix in (".gz", ".br") and file.with_suffix("").is_file()
    return file.is_file() and not is_packed_copy
