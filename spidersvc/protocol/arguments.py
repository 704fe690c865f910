"""The spiders' arguments: one model each, for `scrapy crawl`, the command, the API and the form."""

import re
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
)

from spidersvc.protocol import limits, patterns
from spidersvc.protocol.errors import BadInput
from spidersvc.protocol.text import printable, without_credentials

# These reach into the machine that runs the job, so a service takes them from no client.
LOCAL_ONLY = frozenset({"urls_file", "keywords_file", "proxy", "out"})
# These may be given more than once.
REPEATABLE = frozenset(
    {"urls", "keyword", "select", "skip", "fail_on", "domains", "include", "exclude"}
)
URLS_IN_SUMMARY = 100

_URL_SEPARATOR = re.compile(r",?\s+|,(?=https?://)", re.IGNORECASE)
# An item of a list is one URL even with a space in it, unless another URL plainly follows.
_NEXT_URL = re.compile(r",?[\r\n]+|(?:,|,?(?<!\s)\s+)(?=https?://)", re.IGNORECASE)


def _split_on(
    separator: re.Pattern[str], in_item: re.Pattern[str] | None = None
) -> BeforeValidator:
    def split(value: Any) -> Any:
        if isinstance(value, str):
            parts: Iterable[str] = separator.split(value)
        elif isinstance(value, list | tuple) and all(isinstance(item, str) for item in value):
            parts = (part for item in value for part in (in_item or separator).split(item))
        else:
            return value
        return list(dict.fromkeys(filter(None, (part.strip("\ufeff").strip() for part in parts))))

    return BeforeValidator(split)


_URLS = _split_on(_URL_SEPARATOR, _NEXT_URL)
_LINES = _split_on(re.compile(r"[\r\n]+"))
_WORDS = _split_on(re.compile(r"[\s,]+"))


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    urls: Annotated[list[str], _URLS] = Field(
        [], description="URLs, separated by white space; no scheme means https"
    )
    urls_file: str | None = Field(None, description="read URLs from a text, CSV or xlsx file")
    match: Literal["substring", "word", "regex"] = Field(
        "substring", description="how keywords match"
    )
    keyword: Annotated[list[str], _LINES] = Field([], description="a word or phrase to count")
    keywords_file: str | None = Field(
        None, description="read keywords from a text, CSV or xlsx file"
    )
    case_sensitive: bool = Field(False, description="tell upper from lower case")
    ignore_accents: bool = Field(False, description="let cafe match café")
    look_in: Literal["text", "all", "html"] = Field(
        "text",
        description="the page's text; all: also its title, description, alt and title "
        "attributes and link targets; html: its source",
    )
    select: str | None = Field(None, description="count only in parts that match this CSS selector")
    skip: str | None = Field(None, description="leave out parts that match this CSS selector")
    proxy: str | None = Field(
        None, description="proxy URL; by default http_proxy, https_proxy and no_proxy apply"
    )
    out: str | None = Field(
        None, description="folder for the results; an unfinished job there is resumed"
    )
    xlsx: bool = Field(False, description="also write results.xlsx")
    fail_on: Annotated[list[Literal["match", "broken"]], _WORDS] = Field(
        [], description="exit with 4 if a keyword is found (match) or a URL is broken (broken)"
    )

    @field_validator("urls")
    @classmethod
    def _check_urls(cls, urls: list[str]) -> list[str]:
        if len(urls) > limits.MAX_URLS:
            raise ValueError(f"{len(urls):,} URLs are more than the limit of {limits.MAX_URLS:,}")
        return urls

    @field_validator("keyword")
    @classmethod
    def _check_keywords(cls, keywords: list[str], info: ValidationInfo) -> list[str]:
        if len(keywords) > limits.MAX_KEYWORDS:
            raise ValueError(
                f"{len(keywords):,} keywords are more than the limit of {limits.MAX_KEYWORDS:,}"
            )
        for keyword in keywords:
            if len(keyword) > limits.MAX_KEYWORD_LENGTH:
                raise ValueError(
                    f"{keyword[:30]!r}... is longer than {limits.MAX_KEYWORD_LENGTH:,} characters"
                )
        patterns.check_keywords(keywords, info.data.get("match", "substring"))
        return keywords

    @field_validator("select", "skip", mode="before")
    @classmethod
    def _join_selectors(cls, value: Any) -> Any:
        return ", ".join(map(str, value)) or None if isinstance(value, list) else value

    @field_validator("select", "skip")
    @classmethod
    def _check_selector(cls, selector: str | None) -> str | None:
        if selector is not None:
            patterns.check_selector(selector)
        return selector

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """Validate arguments as users give them, or raise BadInput. Blank means not given."""
        for name in values:
            if name not in cls.model_fields:
                raise BadInput(cls._unknown(name), name)
        given = {
            name: value
            for name, value in values.items()
            if value is not None and not (isinstance(value, str) and not value.strip())
        }
        try:
            arguments = cls.model_validate(given)
        except ValidationError as error:
            raise _refusal(error) from None
        arguments._check_together()
        return arguments

    @classmethod
    def _unknown(cls, name: str) -> str:
        from difflib import get_close_matches

        if name in LinksArguments.model_fields:
            hint = "only the links spider takes it"
        elif close := get_close_matches(name.lower(), cls.model_fields, n=1):
            hint = f"did you mean {close[0]}?"
        else:
            hint = f"the arguments are {', '.join(cls.model_fields)}"
        return f"unknown argument {name[:60]!r}; {hint}"

    def _check_together(self) -> None:
        if not self.urls and not self.urls_file:
            raise BadInput("urls: give at least one URL", "urls")
        if "match" in self.fail_on and not self.has_keywords:
            raise BadInput("fail_on: match needs a keyword", "fail_on")

    @property
    def has_keywords(self) -> bool:
        return bool(self.keyword or self.keywords_file)

    def public(self) -> dict[str, Any]:
        """The arguments as summaries show them: no credentials, and no endless list."""
        shown = self.model_dump(exclude={"urls"})
        shown["proxy"] = self.proxy and without_credentials(self.proxy)
        urls = [printable(without_credentials(url)) for url in self.urls[:URLS_IN_SUMMARY]]
        return {"urls": urls, **shown}


class SearchArguments(Arguments):
    def _check_together(self) -> None:
        super()._check_together()
        if not self.has_keywords:
            raise BadInput("keyword: give at least one keyword", "keyword")


class LinksArguments(Arguments):
    depth: int = Field(5, ge=0, le=1_000_000, description="clicks from the start page, which is 0")
    scope: Literal["site", "subdomains", "path", "any"] = Field(
        "site", description="which URLs are followed"
    )
    domains: Annotated[list[str], _WORDS] = Field([], description="another host that is in scope")
    include: Annotated[list[str], _LINES] = Field(
        [], max_length=limits.MAX_PATTERNS, description="read only URLs that match this pattern"
    )
    exclude: Annotated[list[str], _LINES] = Field(
        [], max_length=limits.MAX_PATTERNS, description="do not read URLs that match this pattern"
    )
    max_pages: int = Field(
        100_000, ge=1, le=1_000_000_000, description="pages to fetch per site, nearest first"
    )
    sitemaps: bool = Field(False, description="also start from the URLs in the site's sitemaps")
    check_external: bool = Field(False, description="fetch the status of off-site links")

    @field_validator("include", "exclude")
    @classmethod
    def _check_patterns(cls, given: list[str]) -> list[str]:
        for pattern in given:
            patterns.compile_url_pattern(pattern)
        return given

    @field_validator("domains")
    @classmethod
    def _check_domains(cls, domains: list[str]) -> list[str]:
        from ada_url import check_url

        for domain in domains:
            if "*" in domain or not check_url(domain if "://" in domain else f"http://{domain}"):
                raise ValueError(f"{domain!r} is not a host name")
        return domains


MODELS: dict[str, type[Arguments]] = {"search": SearchArguments, "links": LinksArguments}


def _refusal(error: ValidationError) -> BadInput:
    first = error.errors()[0]
    name = str(first["loc"][0])
    if first["type"] == "value_error":
        cause = str(first["ctx"]["error"])
    elif first["type"] == "int_parsing":
        cause = f"should be a whole number in plain digits, not {repr(first['input'])[:60]}"
    else:
        cause = f"{first['msg'].removeprefix('Input ')}, not {repr(first['input'])[:60]}"
    return BadInput(printable(f"{name}: {cause}"), name)
