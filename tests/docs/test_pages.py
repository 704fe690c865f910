"""The docs agree with the code and with each other."""

import re
import runpy

import pytest

from spidersvc.judging.verdict import NOT_EXAMINED
from spidersvc.protocol.rows import COLUMNS
from spidersvc.protocol.summary import RESULT_FILES, Summary
from tests.support.commands import ROOT

PAGES = [*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")]


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.S)


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_relative_link_and_anchor_resolves_and_every_page_is_linked():
    broken, linked = [], {ROOT / "README.md"}
    for page in PAGES:
        for link in re.findall(r"\]\((?!\w+:)([^)]+)\)", prose(page)):
            path, _, anchor = link.partition("#")
            linked.add(target := (page.parent / path).resolve() if path else page)
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {link}")
    assert broken == []
    assert set(PAGES) - linked == set()


def test_the_tables_from_the_code_are_current():
    script = runpy.run_path(str(ROOT / "docs/tables.py"))
    pages = [path.read_text() for path in script["PAGES"]]
    assert list(map(script["with_current_tables"], pages)) == pages, "run `make docs`"
    assert re.findall(r"<!-- table: (\w+)", "".join(pages)) == list(script["TABLES"])


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("results.md", [*RESULT_FILES, *COLUMNS, *Summary.__annotations__]),
        ("verdict.md", list(NOT_EXAMINED)),
    ],
)
def test_the_reference_names_every_file_field_and_kind(page, names):
    text = (ROOT / "docs/reference" / page).read_text()
    assert [name for name in names if f"`{name}`" not in text] == []
