"""What to look for in a page, and where."""

from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Self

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
    links: bool = False
    check_assets: bool = False
    click: bool = False
    read_extras: bool = False
    cautious: bool = False  # the looks of links are wanted

    @classmethod
    def of(cls, arguments: "Arguments") -> Self:
        """For arguments whose list files have been read. Fields are copied by their names."""
        names = {field.name for field in fields(cls)} & type(arguments).model_fields.keys()
        same = {name: getattr(arguments, name) for name in names - {"keywords", "links"}}
        return cls(tuple(arguments.keyword), links=arguments.follows_links, **same)
