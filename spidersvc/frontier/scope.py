"""Which site a URL belongs to, and whether the job's patterns let it be read."""

from collections.abc import Iterator

from spidersvc.frontier.actions import action_in
from spidersvc.journal.entries import Site
from spidersvc.protocol.arguments import LinksArguments
from spidersvc.protocol.patterns import compile_url_pattern
from spidersvc.protocol.urls import FILE_NAME, origin_of, target_of, with_scheme


def _folder(url: str) -> str:
    """`/docs/` for `/docs/`, `/docs` and `/docs/index.html`."""
    folder, _, last = target_of(url).partition("?")[0].rpartition("/")
    return f"{folder}/{last}/" if last and not FILE_NAME.search(last) else f"{folder}/"


def _domains_above(key: str) -> Iterator[str]:
    while key:
        yield key
        key = key.partition(".")[2]


class Scope:
    def __init__(self, arguments: LinksArguments) -> None:
        self._kind = arguments.scope
        self._domains = {origin_of(with_scheme(domain)).site for domain in arguments.domains}
        self._include = [compile_url_pattern(pattern) for pattern in arguments.include]
        self._exclude = [compile_url_pattern(pattern) for pattern in arguments.exclude]
        self._release = [compile_url_pattern(pattern) for pattern in arguments.release]
        self._sign_on = {origin_of(with_scheme(host)).site for host in arguments.login_host}
        self.is_cautious = arguments.cautious
        # Where every site may reach the same hosts, all sites go level by level together.
        self.shared = self._kind == "any" or bool(self._domains)
        self.spans_hosts = self.shared or self._kind == "subdomains"
        self._by_root: dict[str, Site] = {}
        self._below: dict[str, set[str]] = {}

    def register(self, site: Site) -> None:
        for root in site.roots:
            self._by_root[root] = site
            if self._kind == "subdomains":
                for domain in _domains_above(root):
                    self._below.setdefault(domain, set()).add(root)

    def sites_touched(self, start_url: str) -> list[Site]:
        """The sites whose scope meets that of a start URL. They are one site with it."""
        return self.sites_meeting(origin_of(start_url).site)

    def sites_meeting(self, key: str) -> list[Site]:
        """The same for a host, given as `Origin.site`."""
        roots = [*self._candidates(key), *self._below.get(key, ())]
        sites = {self._by_root[root] for root in roots if root in self._by_root}
        return sorted(sites, key=lambda site: site.id)

    def widen(self, site: Site, start_url: str) -> bool:
        """Put what lies around a start URL in scope. Returns whether that changed anything."""
        folders = site.roots.setdefault(origin_of(start_url).site, [])
        folder = _folder(start_url) if self._kind == "path" else "/"
        if folder.startswith(tuple(folders)):
            return False
        folders.append(folder)
        self.register(site)
        return True

    def absorb(self, site: Site, other: Site) -> None:
        for root, folders in other.roots.items():
            site.roots[root] = sorted({*site.roots.get(root, ()), *folders})
        self.register(site)

    def owner(self, url: str, finder: Site) -> Site | None:
        """The site that is to read a URL which `finder` found, or None if it is off-site."""
        origin = origin_of(url)
        for root in self._candidates(origin.site):
            site = self._by_root.get(root)
            if site and (site is finder or self.shared) and self._in_folders(url, site.roots[root]):
                return site
        if self._kind == "any" or (
            (self._domains and any(key in self._domains for key in self._candidates(origin.site)))
            or origin.host.removeprefix("www.") in self._domains
        ):
            return finder
        return None

    def is_covered(self, url: str) -> bool:
        """Whether some site would read the URL if its own pages led to it."""
        return any(self.owner(url, site) for site in self.sites_touched(url))

    def action_in(
        self, url: str, label: str | None = None, looks: str = "", in_sitemap: bool = False
    ) -> str | None:
        """As in actions.py, for this job."""
        if self._sign_on and (key := origin_of(url).site) in self._sign_on - self._by_root.keys():
            return f"{key} is a sign-on host, so it was not requested."
        why = action_in(url, label, looks, self.is_cautious, in_sitemap)
        return None if why and self.releases(url) else why

    def releases(self, url: str) -> bool:
        return any(pattern.search(url) for pattern in self._release)

    def excludes(self, url: str) -> bool:
        return any(pattern.search(url) for pattern in self._exclude)

    def admits(self, url: str) -> bool:
        if self._exclude and self.excludes(url):
            return False
        return not self._include or any(pattern.search(url) for pattern in self._include)

    def _candidates(self, key: str) -> Iterator[str] | tuple[str]:
        return _domains_above(key) if self._kind == "subdomains" else (key,)

    def _in_folders(self, url: str, folders: list[str]) -> bool:
        if self._kind != "path":
            return True
        return f"{target_of(url).partition('?')[0]}/".startswith(tuple(folders))
