from typing import Annotated, get_args

import pytest
from pydantic import Field

from spidersvc.content.criteria import Criteria
from spidersvc.protocol.arguments import USAGES, LinksArguments, SearchArguments
from spidersvc.protocol.errors import BadInput
from spidersvc.protocol.patterns import compile_url_pattern
from spidersvc.protocol.summary import follows_links
from spidersvc.protocol.usage import Usage


class Mine(LinksArguments):
    depth: int = 50
    token: Annotated[str | None, Usage(secret=True)] = Field(None, max_length=10)
    tidy: Annotated[bool, Usage(formerly=False)] = True
    brand: str = "tea"


def test_another_default_keeps_the_rest_of_the_declaration():
    assert Mine.parse({"urls": "a.test"}).depth == 50
    assert LinksArguments.parse({"urls": "a.test"}).depth == 5
    assert Mine.usages()["depth"] is USAGES["depth"]
    with pytest.raises(BadInput, match="depth: should be greater"):
        Mine.parse({"urls": "a.test", "depth": -1})


def test_secrets_and_credentials_are_never_shown():
    given = {"urls": "http://me:hush@a.test", "proxy": "http://me:hush@p.test", "token": "hush"}
    arguments = Mine.parse(given)
    assert "hush" not in f"{arguments.public()} {arguments.shaping()}"
    assert arguments.public()["proxy"] == "http://p.test"
    with pytest.raises(BadInput, match="token") as refusal:
        Mine.parse({**given, "token": "hush" * 3})
    assert "hush" not in str(refusal.value)


def test_shaping_has_only_what_decides_the_rows():
    def shaping(**values):
        return Mine.parse({"urls": "a.test", **values}).shaping()

    assert shaping(urls="b.test", out="x", xlsx=True, fail_on="broken", token="t") == shaping()
    for values in ({"brand": "coffee"}, {"language": "de"}, {"keyword": "tea"}, {"depth": 1}):
        assert shaping(**values) != shaping()


def test_an_argument_that_a_stored_job_lacks_has_its_old_behaviour():
    filled = Mine.filled_in({"depth": 2})
    assert (filled["depth"], filled["language"], filled["tidy"]) == (2, None, False)


def test_a_spider_may_supply_the_urls():
    assert Mine.parse({}, urls_required=False).urls == []
    with pytest.raises(BadInput, match="at least one URL"):
        Mine.parse({})


@pytest.mark.parametrize("language", ["de\r\nCookie: a=b", "français", "d\0e", "de," * 100])
def test_a_language_must_fit_in_a_header(language):
    with pytest.raises(BadInput, match="language"):
        Mine.parse({"urls": "a.test", "language": language})


def test_a_model_and_its_stored_arguments_agree_on_following_links():
    class WithDepth(SearchArguments):
        depth: int = 1

    for model, expected in ((Mine, True), (SearchArguments, False), (WithDepth, False)):
        arguments = model.parse({"urls": "a.test", "keyword": "tea"})
        assert Criteria.of(arguments).links is follows_links(arguments.public()) is expected


def test_a_menu_offers_every_value():
    for name, usage in USAGES.items():
        if usage.form and usage.form.choices and not usage.repeatable:
            assert (*usage.form.choices,) == get_args(LinksArguments.model_fields[name].annotation)


def test_each_box_for_accept_is_a_cause_of_gaps():
    boxes = list(USAGES["accept"].form.choices)
    assert LinksArguments.parse({"urls": "a.example", "accept": boxes}).accept == boxes


@pytest.mark.parametrize(
    ("pattern", "matched"),
    [
        ("/news/*", ["/news/", "/news/a.pdf"]),
        ("/news/*.pdf", ["/news/a.pdf"]),
        ("/newsletter?p=*", ["/newsletter?p=1"]),
        ("/news/.*f", ["/news/a.pdf"]),
        (r"p=\d*", ["/newsletter?p=1"]),
    ],
)
def test_a_star_is_any_text_unless_the_pattern_is_plainly_a_regex(pattern, matched):
    search = compile_url_pattern(pattern).search
    paths = ["/news/", "/news/a.pdf", "/newsletter?p=1"]
    assert [path for path in paths if search(f"https://a.example{path}")] == matched
