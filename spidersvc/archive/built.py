"""A built site's folder, with its files at the URLs that a static host would give them."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote

from spidersvc.judging import software
from spidersvc.protocol.errors import BadInput
from spidersvc.protocol.urls import identity, origin_of, target_of, with_scheme

_INDEX_FILES = ("index.html", "index.htm")
_PAGES = (*software.DOCUMENTS, ".xhtml", ".odt", ".ods", ".odp", ".rtf", ".epub", ".zip")


class Outside(Exception):
    """The URL leads out of the folder. The message says how."""


def checked_folder(name: str, urls: Sequence[str]) -> Path:
    """As an absolute path without links. Raises BadInput."""
    try:
        folder = Path(name).expanduser().resolve()
        os.scandir(folder).close()
    except (OSError, ValueError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise BadInput(f"folder: cannot read {name!r}: {cause}", "folder") from None
    if len({origin_of(url).site for url in _valid(urls)}) > 1:
        raise BadInput("folder: it holds one site, but the URLs are on several", "folder")
    return folder


def _valid(urls: Sequence[str]) -> Iterator[str]:
    for url in urls:
        with suppress(ValueError):
            yield identity(with_scheme(url))


class BuiltSite:
    def __init__(self, folder: Path, urls: Sequence[str], is_crawl: bool) -> None:
        """A crawl may start below the top of the folder, or the folder below the top of a site."""
        self._folder = folder
        start = next(_valid(urls), "https://invalid/")
        self.start = start
        self._origin, self._base = origin_of(start), "/"
        path = _path_of(start)
        if is_crawl:
            bases = [path[: end + 1] for end, sign in enumerate(f"{path}/") if sign == "/"]
            fitting = (base for base in bases if self._leads_to_a_page(path[len(base) :]))
            self._base = next(fitting, "/").rstrip("/") + "/"

    def _leads_to_a_page(self, name: str) -> bool:
        with suppress(Outside):
            return bool(self._named(name) or self._named(f"{name}/"))
        return False

    def has_host(self, url: str) -> bool:
        return origin_of(url).site == self._origin.site

    def file_at(self, url: str) -> Path | None:
        """None if the folder has no such file. Raises Outside."""
        path = _path_of(url)
        if not self.has_host(url) or not f"{path}/".startswith(self._base):
            raise Outside(f"The folder has only {self._origin.text}{self._base}")
        return self._named(path[len(self._base) :]) if path.startswith(self._base) else None

    def not_found_page(self) -> Path | None:
        with suppress(Outside):
            return self._named("404.html")
        return None

    def _named(self, name: str) -> Path | None:
        if ".." in name.split("/"):  # It was written with %2F.
            return None
        is_directory = not name or name.endswith("/")
        names = [name + index for index in _INDEX_FILES] if is_directory else [name]
        for each in [*names, f"{name.rstrip('/')}.html"]:
            with suppress(OSError, ValueError, RuntimeError):  # too long, a NUL, a loop of links
                path = (self._folder / each.lstrip("/")).resolve()
                if not path.is_relative_to(self._folder):
                    raise Outside("It is a symbolic link to something outside the folder.")
                if path.is_file():
                    return path
        return None

    def pages(self, without: Path) -> list[Path]:
        """Each page and document, and each directory that cannot be looked into."""
        found: list[Path] = []
        closed: list[OSError] = []
        for parent, directories, files in os.walk(self._folder, onerror=closed.append):
            directories[:] = [d for d in directories if d != ".git" and Path(parent, d) != without]
            found += (Path(parent, f) for f in files if f.lower().endswith(_PAGES))
            links = (Path(parent, d) for d in directories if Path(parent, d).is_symlink())
            found += (each for each in links if not each.resolve().is_relative_to(self._folder))
        found += (Path(error.filename) for error in closed)
        return sorted(found)

    def url_of(self, file: Path) -> str:
        path = self._base + file.relative_to(self._folder).as_posix()
        if file.name == _INDEX_FILES[0]:
            path = path.removesuffix(file.name)
        return self._origin.text + quote(path, safe="/!$&'()*+,;=:@", errors="surrogateescape")


def _path_of(url: str) -> str:
    return unquote(target_of(url).partition("?")[0], errors="surrogateescape")
