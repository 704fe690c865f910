"""The spiders' arguments, each declared once.

`scrapy crawl`, the command's options, the API, the web form, resuming and `compare` all follow
from these models. To add an argument, add a field here; `Usage` lists what it can declare.
"""

import re
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from spidersvc.protocol import limits, parsing, refusals
from spidersvc.protocol.cookie_files import saved_login
from spidersvc.protocol.errors import BadInput
from spidersvc.protocol.parsing import LINES, URLS, WORDS
from spidersvc.protocol.text import printable, without_credentials
from spidersvc.protocol.urls import origin_of, with_scheme
from spidersvc.protocol.usage import FormField, Usage

URLS_IN_SUMMARY = 100
_NO_LOGIN = re.compile(r"accept|(?:cache-control|dnt|from|pragma|referer|user-agent):", re.I)

# A file's entries decide the rows, once they have been added to `urls` or `keyword`.
_LIST_FILE = Usage("FILE", decides_rows=False, local_only=True)


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    follows_links: ClassVar[bool] = False
    needs_keywords: ClassVar[bool] = False

    urls: Annotated[
        list[str], URLS, Usage("URL", repeatable=True, changes="reach", holds_credentials=True)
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
            finds_more=("word", "substring"),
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
    keyword: Annotated[list[str], LINES, Usage("WORD", "-k", repeatable=True)] = Field(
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
            finds_more=("text", "all"),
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
        description="the page's text; all: also its title, attributes, metadata and addresses, "
        "and the files that it loads; html: its source",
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
    login_user: Annotated[
        str | None, Usage("NAME", decides_rows=False, form=FormField("User name", section="login"))
    ] = Field(None, description="fill in the site's log-in form once, with this name")
    login_password: Annotated[
        str | None,
        Usage(
            secret=True,
            form=FormField(
                "Password",
                "It is tried once, and kept secret. Use an account that can only read.",
                widget="password",
                section="login",
            ),
        ),
    ] = Field(None, description="better left out: it is in SPIDERSVC_LOGIN_PASSWORD, or asked for")
    login_page: Annotated[
        str | None,
        Usage(
            "URL",
            decides_rows=False,
            form=FormField(
                "Log-in page", "Leave it blank if the first URL leads there.", section="login"
            ),
        ),
    ] = Field(None, description="the page with the log-in form; by default the first URL")
    logged_in_text: Annotated[
        str | None,
        Usage(
            decides_rows=False,
            form=FormField(
                "Text that shows the login",
                "A page without it is a gap.",
                "Log out",
                section="more_login",
            ),
        ),
    ] = Field(None, description="text that every page shows to someone who is logged in")
    login_host: Annotated[
        list[str],
        WORDS,
        Usage(
            "HOST",
            repeatable=True,
            decides_rows=False,
            form=FormField(
                "Sign-on host",
                "If the site sends you to another host to log in.",
                "login.example.com",
                section="more_login",
            ),
        ),
    ] = Field([], description="a sign-on host that may renew the session with its own cookies")
    cautious: Annotated[bool, Usage(decides_rows=False)] = Field(
        False, description="hold back links that read as commands, as any job with a login does"
    )
    release: Annotated[
        list[str],
        LINES,
        Usage(
            "REGEX",
            repeatable=True,
            changes="reach",
            form=FormField(
                "Links that change nothing",
                "They are read even if they look like commands. One pattern per line.",
                "*/projects/*/kickoff",
                widget="lines",
                section="more_login",
            ),
        ),
    ] = Field(
        [],
        max_length=limits.MAX_PATTERNS,
        description="request URLs that match this pattern even if they look like commands",
    )
    click: Annotated[
        bool,
        Usage(
            changes="counts",
            finds_more=(False, True),
            formerly=False,
            form=FormField("Open tabs, menus and “Load more”, and read what they show"),
        ),
    ] = Field(False, description="press the page's controls, and read what they show")
    read_images: Annotated[
        bool,
        Usage(
            changes="counts",
            finds_more=(False, True),
            formerly=False,
            form=FormField("Read the text in pictures and scans"),
        ),
    ] = Field(False, description="read the text in pictures and scans")
    read_extras: Annotated[
        bool,
        Usage(
            changes="reach",
            formerly=False,
            form=FormField("Read zip files, other sites' frames and the “not found” page"),
        ),
    ] = Field(
        False,
        description="also read zip files, frames from other hosts, documents on the hosts of the "
        "site's images and scripts, and its 'not found' page",
    )
    header: Annotated[
        list[str],
        LINES,
        Usage(
            "'NAME: VALUE'",
            repeatable=True,
            secret=True,
            form=FormField(
                "Headers for these sites",
                "For a login. They are kept secret, and sent to no other site.",
                "Authorization: Bearer …",
                widget="lines",
                section="more_login",
            ),
        ),
    ] = Field([], description="a header for the listed sites alone, kept secret")
    cookies_file: Annotated[str | None, Usage("FILE", local_only=True, secret=True)] = Field(
        None, description="log in with the file of record-login, a cookies.txt or a storage state"
    )
    cookies: Annotated[str | None, Usage(secret=True)] = Field(
        None, description="the content of such a file"
    )
    keep_pages: Annotated[
        bool, Usage(form=FormField("Keep the pages, to count other words later"))
    ] = Field(False, description="write what was read to pages.warc.gz")
    archive: Annotated[list[str], LINES, Usage("FILE", repeatable=True, local_only=True)] = Field(
        [], description="read pages from this WARC or WACZ file, never from the network"
    )
    folder: Annotated[str | None, Usage("FOLDER", local_only=True)] = Field(
        None, description="read the listed site from this built folder, never from the network"
    )
    folder_url: Annotated[str | None, Usage("URL", local_only=True)] = Field(
        None, description="the URL of that folder's top, if the first URL does not show it"
    )
    approve: Annotated[
        list[str],
        LINES,
        Usage(
            "PHRASE",
            repeatable=True,
            decides_rows=False,
            form=FormField(
                "Phrases that can stay",
                "One per line. A match inside one of them is listed as approved.",
                "Old Name Road",
                widget="lines",
            ),
        ),
    ] = Field([], description="a phrase; a match that lies inside it may stay")
    approvals_file: Annotated[
        list[str], LINES, Usage("FILE", repeatable=True, decides_rows=False, local_only=True)
    ] = Field([], description="a table of what may stay, or results.xlsx with reasons typed in")
    approvals: Annotated[str | None, Usage("JSON", decides_rows=False, is_data=True)] = Field(
        None, description="the lines of such a table, as a list of objects"
    )
    accept: Annotated[
        list[str],
        WORDS,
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
        WORDS,
        Usage("{match,broken}", repeatable=True, decides_rows=False),
    ] = Field(
        [], description="exit with 4 if a keyword is found (match) or a URL is broken (broken)"
    )

    _check_urls = field_validator("urls")(parsing.check_urls)
    _check_keywords = field_validator("keyword")(parsing.check_keywords)
    _join_selectors = field_validator("select", "skip", mode="before")(parsing.join_selectors)
    _check_selector = field_validator("select", "skip")(parsing.check_selector)
    _check_headers = field_validator("header")(parsing.check_headers)
    _check_cookies = field_validator("cookies")(parsing.check_cookies)
    _check_login_page = field_validator("login_page")(parsing.check_login_page)
    _check_hosts = field_validator("login_host")(parsing.check_domains)
    _check_release = field_validator("release")(parsing.check_patterns)
    _check_causes = field_validator("accept")(parsing.check_causes)
    _check_phrases = field_validator("approve")(parsing.check_phrases)
    _check_approvals = field_validator("approvals")(parsing.check_approvals)
    _check_language = field_validator("language")(parsing.check_language)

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
                raise refusals.unknown(name, cls.model_fields, LinksArguments.model_fields)
        given = {
            name: value
            for name, value in values.items()
            if value is not None and not (isinstance(value, str) and not value.strip())
        }
        try:
            arguments = cls.model_validate(given)
        except ValidationError as error:
            raise refusals.invalid(error, cls.usages()) from None
        reads_all = arguments.archive and not cls.follows_links
        if urls_required and not (arguments.urls or arguments.urls_file or reads_all):
            raise BadInput("urls: give at least one URL", "urls")
        arguments._check_together()
        return arguments

    def _check_together(self) -> None:
        if self.folder and self.archive:
            raise BadInput("folder: give it or archive, not both", "folder")
        if "match" in self.fail_on and not self.has_keywords:
            raise BadInput("fail_on: match needs a keyword", "fail_on")
        if self.needs_keywords and not self.has_keywords:
            raise BadInput("keyword: give at least one keyword", "keyword")

    @property
    def has_keywords(self) -> bool:
        return bool(self.keyword or self.keywords_file)

    def check_password(self) -> None:
        """Before a job runs. Its stored arguments lack the password, and are valid without."""
        has_other = self.cookies or self.cookies_file or self.is_offline
        if self.login_user and not (self.login_password or has_other):
            raise BadInput("login_password: give the password for that name", "login_password")
        if (self.login_password or self.login_page) and not self.login_user:
            raise BadInput("login_user: give the name to log in with", "login_user")

    @property
    def is_offline(self) -> bool:
        """Whether the job makes no request."""
        return bool(self.archive or self.folder)

    @property
    def has_login(self) -> bool:
        in_urls = any("@" in url and without_credentials(url) != url for url in self.urls)
        in_headers = any(not _NO_LOGIN.match(header) for header in self.header)
        return bool(self.cookies or self.cookies_file or self.login_user) or in_headers or in_urls

    def with_login_spelt_out(self) -> Self:
        """With what its secrets imply for the crawl, so that a recount takes the same links."""
        if not self.has_login:
            return self
        recorded = saved_login(self.cookies).hosts if self.cookies else []
        named = filter(None, [*self.login_host, self.login_page, *recorded])
        hosts = sorted({origin_of(with_scheme(host)).site for host in named})
        return self.model_copy(update={"cautious": True, "login_host": hosts})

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

    recheck: Annotated[str | None, Usage("JSON", is_data=True)] = Field(
        None, description="the passages that `spidersvc recheck` looks for"
    )

    _check_recheck = field_validator("recheck")(parsing.check_recheck)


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
        WORDS,
        Usage(
            "HOST",
            repeatable=True,
            changes="reach",
            form=FormField("Also follow links to", placeholder="shop.example.com"),
        ),
    ] = Field([], description="another host that is in scope")
    include: Annotated[
        list[str],
        LINES,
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
        LINES,
        Usage(
            "REGEX",
            repeatable=True,
            changes="reach",
            form=FormField(
                "Not addresses like",
                "One per line. * stands for any text, as in /news/*. Regular expressions work too.",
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

    _check_patterns = field_validator("include", "exclude")(parsing.check_patterns)
    _check_domains = field_validator("domains")(parsing.check_domains)


class AuditArguments(LinksArguments):
    needs_keywords: ClassVar[bool] = True

    look_in: Literal["text", "all", "html"] = "all"
    render: Literal["auto", "always", "never"] = "always"
    click: bool = True
    read_images: bool = True
    depth: int = 50
    sitemaps: bool = True
    check_assets: bool = True
    read_extras: bool = True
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


def _shown(url: str) -> str:
    return printable(without_credentials(url))
