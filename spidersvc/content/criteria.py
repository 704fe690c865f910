"""What to look for in a page, and where."""

from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Self

from spidersvc.protocol.alphabets import beyond_ocr

if TYPE_CHECKING:  # Worker processes start sooner without pydantic.
    from spidersvc.protocol.arguments import Arguments


@dataclass(frozen=True)
class Criteria:
    keywords: tuple[str, ...] = ()
    match: str = "substring"
    case_sensitive: bool = False
    ignore_accents: bool = False
    look_in: str = "text"
    select: str | None = None
    skip: str | None = None
    read_images: bool = False
    links: bool = False
    scope: str = "site"
    check_assets: bool = False
    render: str = "never"
    click: bool = False
    read_extras: bool = False
    cautious: bool = False  # the looks of links are wanted
    leaves_sites: bool = False  # links to other hosts may be followed or checked

    @property
    def reads_pictures(self) -> bool:
        return self.read_images and bool(self.keywords)

    @property
    def reads_scans(self) -> bool:
        """Whether every keyword would be found in a scan, which then is no gap."""
        return self.reads_pictures and not beyond_ocr(self.keywords)

    @property
    def samples_scripts(self) -> bool:
        return self.render == "auto" and not self.click

    @property
    def minds_other_sites(self) -> bool:
        """If not, a link to another site is only listed."""
        return self.leaves_sites or self.read_extras or self.look_in != "text"

    @classmethod
    def of(cls, arguments: "Arguments") -> Self:
        """For arguments whose list files have been read. Fields are copied by their names."""
        names = {field.name for field in fields(cls)} & type(arguments).model_fields.keys()
        same = {name: getattr(arguments, name) for name in names - {"keywords", "links"}}
        wider = any(getattr(arguments, name, None) for name in ("check_external", "domains"))
        same["leaves_sites"] = wider or same.get("scope") == "subdomains"
        return cls(tuple(arguments.keyword), links=arguments.follows_links, **same)
