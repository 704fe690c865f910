"""A built site's folder, with its files at the URLs that a static host would give them."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote

from spidersvc.judging import software
from spidersvc.protocol.arguments import Arguments
from spidersvc.protocol.errors import BadInput
from spidersvc.protocol.urls import identity, origin_of, target_of, with_scheme

_INDEX_FILES = ("index.html", "index.htm")
# What people read. JSON and XML are mostly what pages load, and are searched as that.
PAGES = (
    *(*software.DOCUMENTS, ".xhtml", ".odt", ".ods", ".odp", ".rtf", ".epub", ".zip"),
    *(".txt", ".text", ".md", ".markdown", ".rst", ".csv", ".tsv", ".ics", ".vcf"),
)


class Outside(Exception):
    """The URL leads out of the folder. The message says how."""


def located(arguments: Arguments) -> Arguments:
    """With the folder's absolute path, and the URL of its top. Raises BadInput."""
    try:
        folder = Path(arguments.folder or "").expanduser().resolve()
        os.scandir(folder).close()
    except (OSError, ValueError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise BadInput(f"folder: cannot read {arguments.folder!r}: {cause}", "folder") from None
    urls = list(_valid([arguments.folder_url or "", *arguments.urls]))
    if len({origin_of(url).site for url in urls}) != 1:
        raise BadInput("folder: it holds one site, so give URLs on just that site", "folder")
    top = urls[0] if arguments.folder_url else _top_url(folder, urls[0], arguments.follows_links)
    changes: dict[str, object] = {"folder": str(folder), "folder_url": top}
    if arguments.follows_links and "sitemaps" not in arguments.model_fields_set:
        changes["sitemaps"] = True  # A crawl learns of the folder's pages through one.
    return arguments.model_copy(update=changes)


def _valid(urls: Sequence[str]) -> Iterator[str]:
    for url in urls:
        with suppress(ValueError):
            yield identity(with_scheme(url))


def _top_url(folder: Path, start: str, is_crawl: bool) -> str:
    """A crawl may start below the top of the folder, or the folder below the top of its site."""
    origin, path = origin_of(start).text, target_of(start).partition("?")[0].rstrip("/") + "/"
    for end in (n + 1 for n, sign in enumerate(path) if sign == "/" and is_crawl):
        site = BuiltSite(folder, origin + path[:end])
        with suppress(Outside):
            if site.file_at(start) or site.file_at(origin + path):
                return origin + path[:end]
    return f"{origin}/"


class BuiltSite:
    def __init__(self, folder: Path, top_url: str) -> None:
        self._folder, self._origin = folder, origin_of(top_url)
        self._base = _path_of(top_url).rstrip("/") + "/"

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

    def files(self, without: Path, endings: tuple[str, ...] = ("",)) -> list[Path]:
        """Those with one of the endings, and each directory that cannot be looked into."""
        found: list[Path] = []
        closed: list[OSError] = []
        for parent, directories, files in os.walk(self._folder, onerror=closed.append):
            directories[:] = [d for d in directories if d != ".git" and Path(parent, d) != without]
            found += (Path(parent, f) for f in files if f.lower().endswith(endings))
            links = (Path(parent, d) for d in directories if Path(parent, d).is_symlink())
            found += (each for each in links if not each.resolve().is_relative_to(self._folder))
        found += (Path(error.filename) for error in closed)
        return sorted(each for each in found if each != self._folder / "robots.txt")

    def url_of(self, file: Path) -> str:
        path = self._base + file.relative_to(self._folder).as_posix()
        if file.name == _INDEX_FILES[0]:
            path = path.removesuffix(file.name)
        return self._origin.text + quote(path, safe="/!$&'()*+,;=:@", errors="surrogateescape")


def _path_of(url: str) -> str:
    return unquote(target_of(url).partition("?")[0], errors="surrogateescape")
