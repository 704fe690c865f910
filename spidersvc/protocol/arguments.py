"""The spiders' arguments, each declared once.

`scrapy crawl`, the command's options, the API, the web form, resuming and `compare` all follow
from these models. To add an argument, add a field here; `Usage` lists what it can declare.
"""

import re
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
)

from spidersvc.protocol import gaps, limits, patterns
from spidersvc.protocol.cookie_files import cookies_in
from spidersvc.protocol.errors import BadInput
from spidersvc.protocol.text import printable, without_credentials
from spidersvc.protocol.usage import FormField, Usage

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
# A file's entries decide the rows, once they have been added to `urls` or `keyword`.
_LIST_FILE = Usage("FILE", decides_rows=False, local_only=True)


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    follows_links: ClassVar[bool] = False
    needs_keywords: ClassVar[bool] = False

    urls: Annotated[
        list[str], _URLS, Usage("URL", repeatable=True, changes="reach", holds_credentials=True)
    ] = Field([], description="URLs, separated by white space; no scheme means https")
    urls_file: Annotated[str | None, _LIST_FILE] = Field(
        None, description="read URLs from a text, CSV or xlsx file"
    )
    list_encoding: Annotated[str | None, Usage("NAME", decides_rows=False, local_only=True)] = (
        Field(None, description="of the list files, like windows-1252; by default UTF-8")
    )
    match: Annotated[
        Literal["substring", "word", "regex"],
        Usage(
            changes="counts",
            form=FormField(
                "Match",
                choices={
                    "substring": "Anywhere, also inside words",
                    "word": "Whole words only",
                    "regex": "As regular expressions",
                },
            ),
        ),
    ] = Field("substring", description="how keywords match")
    keyword: Annotated[list[str], _LINES, Usage("WORD", "-k", repeatable=True)] = Field(
        [], description="a word or phrase to count"
    )
    keywords_file: Annotated[str | None, _LIST_FILE] = Field(
        None, description="read keywords from a text, CSV or xlsx file"
    )
    case_sensitive: Annotated[
        bool, Usage(changes="counts", form=FormField("Match upper and lower case"))
    ] = Field(False, description="tell upper from lower case")
    ignore_accents: Annotated[
        bool, Usage(changes="counts", form=FormField("Ignore accents (cafe finds café)"))
    ] = Field(False, description="let cafe match café")
    look_in: Annotated[
        Literal["text", "all", "html"],
        Usage(
            changes="counts",
            form=FormField(
                "Look in",
                choices={
                    "text": "The page's text",
                    "all": "Text, titles, image text and link targets",
                    "html": "The HTML source",
                },
            ),
        ),
    ] = Field(
        "text",
        description="the page's text; all: also its title, description, alt and title "
        "attributes and link targets; html: its source",
    )
    select: Annotated[
        str | None,
        Usage(
            "CSS",
            repeatable=True,
            changes="counts",
            form=FormField("Count only in", placeholder="main, article"),
        ),
    ] = Field(None, description="count only in parts that match this CSS selector")
    skip: Annotated[
        str | None,
        Usage(
            "CSS",
            repeatable=True,
            changes="counts",
            form=FormField("Leave out", "Parts of a page, as CSS selectors.", "nav, footer"),
        ),
    ] = Field(None, description="leave out parts that match this CSS selector")
    language: Annotated[
        str | None,
        Usage(
            "TAGS",
            changes="counts",
            form=FormField("Language", "For sites that choose one for each visitor.", "de-CH, de"),
        ),
    ] = Field(None, description="ask for pages in this language, like de-CH (Accept-Language)")
    render: Annotated[
        Literal["auto", "always", "never"],
        Usage(
            changes="counts",
            formerly="never",
            form=FormField(
                "Run pages' scripts",
                choices={
                    "auto": "Where they seem to add text or links",
                    "always": "On every page that has one",
                    "never": "Never",
                },
            ),
        ),
    ] = Field("auto", description="when a browser runs a page's scripts")
    header: Annotated[
        list[str],
        _LINES,
        Usage(
            "'NAME: VALUE'",
            repeatable=True,
            secret=True,
            form=FormField(
                "Headers for these sites",
                "For a login. They are kept secret, and sent to no other site.",
                "Authorization: Bearer …",
                widget="lines",
            ),
        ),
    ] = Field([], description="a header for the listed sites alone, kept secret")
    cookies_file: Annotated[str | None, Usage("FILE", local_only=True, secret=True)] = Field(
        None, description="log in with a cookies.txt, or Playwright's storage state"
    )
    cookies: Annotated[str | None, Usage(secret=True)] = Field(
        None, description="the content of such a file"
    )
    keep_pages: Annotated[
        bool, Usage(form=FormField("Keep the pages, to count other words later"))
    ] = Field(False, description="write what was read to pages.warc.gz")
    archive: Annotated[list[str], _LINES, Usage("FILE", repeatable=True, local_only=True)] = Field(
        [], description="read pages from this WARC or WACZ file, never from the network"
    )
    accept: Annotated[
        list[str],
        _WORDS,
        Usage(
            "CAUSE",
            repeatable=True,
            decides_rows=False,
            form=FormField(
                "Accept as no gap",
                "They are still not read, but a job can be clear without them.",
                choices={
                    "robots": "Pages that robots.txt forbids",
                    "blocked": "Pages behind a log-in or a bot check",
                    "too_deep": "Pages too many clicks away",
                    "over_budget": "Pages past the limit per site",
                    "unreadable": "Locked, scanned or damaged files",
                    "format": "Files in a format that cannot be read",
                    "part": "Unread parts of a file or page",
                },
            ),
        ),
    ] = Field([], description="a cause that is not to count as a gap, like robots or too_deep")
    proxy: Annotated[
        str | None, Usage("URL", decides_rows=False, local_only=True, holds_credentials=True)
    ] = Field(None, description="proxy URL; by default http_proxy, https_proxy and no_proxy apply")
    out: Annotated[str | None, Usage("FOLDER", decides_rows=False, local_only=True)] = Field(
        None, description="folder for the results; an unfinished job there is resumed"
    )
    retry: Annotated[bool, Usage(decides_rows=False, local_only=True)] = Field(
        False, description="fetch the gaps of the job in --out again, as `spidersvc retry` does"
    )
    xlsx: Annotated[bool, Usage(decides_rows=False)] = Field(
        False, description="also write results.xlsx"
    )
    fail_on: Annotated[
        list[Literal["match", "broken"]],
        _WORDS,
        Usage("{match,broken}", repeatable=True, decides_rows=False),
    ] = Field(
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

    @field_validator("header")
    @classmethod
    def _check_headers(cls, headers: list[str]) -> list[str]:
        for number, header in enumerate(headers, 1):
            if not re.fullmatch(
                r"[\w!#$%&'*+.^`|~-]+:[^\x00-\x08\x0a-\x1f\ud800-\udfff]*", header, re.A
            ):
                raise ValueError(f"number {number} should be written as Name: value")
        return headers

    @field_validator("cookies")
    @classmethod
    def _check_cookies(cls, text: str | None) -> str | None:
        if text:
            cookies_in(text)
        return text

    @field_validator("accept")
    @classmethod
    def _check_causes(cls, causes: list[str]) -> list[str]:
        gaps.check_causes(causes)
        return causes

    @field_validator("language")
    @classmethod
    def _check_language(cls, language: str | None) -> str | None:
        if language and not re.fullmatch("[ -~]{1,200}", language := language.strip()):
            raise ValueError("write language tags on one line, like de-CH, de;q=0.8")
        return language

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        """A subclass that says only `depth: int = 50` keeps the rest of that declaration."""
        inherited = getattr(cls.__base__, "model_fields", {})
        for name, field in cls.model_fields.items():
            if name in inherited and not any(isinstance(m, Usage) for m in field.metadata):
                field.metadata = [*inherited[name].metadata, *field.metadata]
                field.description = field.description or inherited[name].description

    @classmethod
    def usages(cls) -> dict[str, Usage]:
        """Each argument's name and usage, in the order of their declarations."""
        return {
            name: next((m for m in field.metadata if isinstance(m, Usage)), Usage())
            for name, field in cls.model_fields.items()
        }

    @classmethod
    def parse(cls, values: Mapping[str, Any], *, urls_required: bool = True) -> Self:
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
            raise _refusal(error, cls.usages()) from None
        reads_all = arguments.archive and not cls.follows_links
        if urls_required and not (arguments.urls or arguments.urls_file or reads_all):
            raise BadInput("urls: give at least one URL", "urls")
        arguments._check_together()
        return arguments

    @classmethod
    def _unknown(cls, name: str) -> str:
        from difflib import get_close_matches

        if name in LinksArguments.model_fields:
            hint = "only the audit and links spiders take it"
        elif close := get_close_matches(name.lower(), cls.model_fields, n=1):
            hint = f"did you mean {close[0]}?"
        else:
            hint = f"the arguments are {', '.join(cls.model_fields)}"
        return f"unknown argument {name[:60]!r}; {hint}"

    def _check_together(self) -> None:
        if "match" in self.fail_on and not self.has_keywords:
            raise BadInput("fail_on: match needs a keyword", "fail_on")
        if self.needs_keywords and not self.has_keywords:
            raise BadInput("keyword: give at least one keyword", "keyword")

    @property
    def has_keywords(self) -> bool:
        return bool(self.keyword or self.keywords_file)

    def public(self) -> dict[str, Any]:
        """The arguments as summaries show them: no secrets or credentials, and no endless list."""
        shown = {"urls": self.urls[:URLS_IN_SUMMARY], **self._without_urls()}
        for name, usage in self.usages().items():
            if (value := shown[name]) and usage.secret:
                shown[name] = "(secret)"
            elif value and usage.holds_credentials:
                shown[name] = list(map(_shown, value)) if isinstance(value, list) else _shown(value)
        return shown

    def shaping(self) -> dict[str, Any]:
        """The arguments that decide the rows, as in `public()`, without `urls` and secrets."""
        shown = self.public()
        return {
            name: shown[name]
            for name, usage in self.usages().items()
            if usage.decides_rows and not usage.secret and name != "urls"
        }

    def _without_urls(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude={"urls"})

    @classmethod
    def filled_in(cls, stored: Mapping[str, Any]) -> dict[str, Any]:
        """A job's stored arguments, plus those added since, with the value that it behaved like."""
        defaults = cls.model_construct()._without_urls()
        former = {n: u.formerly for n, u in cls.usages().items() if u.formerly is not ...}
        return {**defaults, **former, **stored}


class SearchArguments(Arguments):
    needs_keywords: ClassVar[bool] = True


class LinksArguments(Arguments):
    follows_links: ClassVar[bool] = True

    depth: Annotated[
        int,
        Usage(
            "N", changes="reach", form=FormField("Depth", "clicks from each URL", section="main")
        ),
    ] = Field(5, ge=0, le=1_000_000, description="clicks from the start page, which is 0")
    sitemaps: Annotated[
        bool, Usage(changes="reach", form=FormField("Also read pages from the sitemap"))
    ] = Field(False, description="also start from the URLs in the site's sitemaps")
    check_external: Annotated[bool, Usage(form=FormField("Check links to other sites"))] = Field(
        False, description="fetch the status of off-site links"
    )
    check_assets: Annotated[
        bool, Usage(form=FormField("Check images, scripts, stylesheets and anchors"))
    ] = Field(False, description="also check images, scripts, stylesheets, media and #anchors")
    all_urls: Annotated[
        bool,
        Usage(changes="reach", formerly=True, form=FormField("Count every address as a page")),
    ] = Field(False, description="take every distinct URL for a page: no duplicates or views")
    scope: Annotated[
        Literal["site", "subdomains", "path", "any"],
        Usage(
            changes="reach",
            form=FormField(
                "Follow links",
                choices={
                    "site": "Within the site",
                    "subdomains": "Within the site and its subdomains",
                    "path": "Within the same folder",
                    "any": "To any site",
                },
            ),
        ),
    ] = Field("site", description="which URLs are followed")
    domains: Annotated[
        list[str],
        _WORDS,
        Usage(
            "HOST",
            repeatable=True,
            changes="reach",
            form=FormField("Also follow links to", placeholder="shop.example.com"),
        ),
    ] = Field([], description="another host that is in scope")
    include: Annotated[
        list[str],
        _LINES,
        Usage(
            "REGEX",
            repeatable=True,
            changes="reach",
            form=FormField("Only addresses like", placeholder="/blog/", widget="lines"),
        ),
    ] = Field(
        [], max_length=limits.MAX_PATTERNS, description="read only URLs that match this pattern"
    )
    exclude: Annotated[
        list[str],
        _LINES,
        Usage(
            "REGEX",
            repeatable=True,
            changes="reach",
            form=FormField(
                "Not addresses like",
                "One per line: a regular expression, or wildcards if it begins with *.",
                "*.pdf",
                widget="lines",
            ),
        ),
    ] = Field(
        [], max_length=limits.MAX_PATTERNS, description="do not read URLs that match this pattern"
    )
    max_pages: Annotated[
        int, Usage("N", changes="reach", form=FormField("Most pages per site"))
    ] = Field(100_000, ge=1, le=1_000_000_000, description="pages to fetch per site, nearest first")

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


class AuditArguments(LinksArguments):
    needs_keywords: ClassVar[bool] = True

    look_in: Literal["text", "all", "html"] = "all"
    render: Literal["auto", "always", "never"] = "always"
    depth: int = 50
    sitemaps: bool = True
    check_assets: bool = True
    keep_pages: bool = True
    xlsx: bool = True


MODELS: dict[str, type[Arguments]] = {
    "audit": AuditArguments,
    "search": SearchArguments,
    "links": LinksArguments,
}
# Of all spiders together.
USAGES = {name: usage for model in MODELS.values() for name, usage in model.usages().items()}
LOCAL_ONLY = frozenset(name for name, usage in USAGES.items() if usage.local_only)
REPEATABLE = frozenset(name for name, usage in USAGES.items() if usage.repeatable)


def _shown(url: str) -> str:
    return printable(without_credentials(url))


def _refusal(error: ValidationError, usages: Mapping[str, Usage]) -> BadInput:
    first = error.errors()[0]
    if not first["loc"]:  # from a subclass's check of several arguments together
        return BadInput(printable(first["msg"].removeprefix("Value error, ")))
    name = str(first["loc"][0])
    hidden = first["type"] == "missing" or (name in usages and usages[name].secret)
    given = "" if hidden else f", not {repr(first['input'])[:60]}"
    if first["type"] == "value_error":
        cause = str(first["ctx"]["error"])
    elif first["type"] == "int_parsing":
        cause = f"should be a whole number in plain digits{given}"
    else:
        cause = f"{first['msg'].removeprefix('Input ')}{given}"
    return BadInput(printable(f"{name}: {cause}"), name)
