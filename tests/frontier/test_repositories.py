"""The URLs of cgit and gitweb: a repository's files are pages, and its history is not."""

import pytest

from spidersvc.frontier.families import family_of
from spidersvc.judging.views import LinkingPage, suspect

PAGES = """
    /tea/tree/src/log/a.c /tea/tree/src/snapshot/a.c /stats/tree/ /tools/log/about/
    /tea/plain/docs/manual.docx
"""
VIEWS = """
    /tea/log/ /stats/commit/ /tea/snapshot/tea-1.tar.gz /tea/plain/a.c /tea/tree/a.c?id=1f
    /tea/plain/manual.docx?id=1f
"""


@pytest.mark.parametrize("path", (PAGES + VIEWS).split())
def test_cgit(path):
    finder = LinkingPage("http://a.test/", None, is_view=False, is_start=True)
    assert bool(suspect(f"http://a.test{path}", finder, ["cgit"])) == (path in VIEWS.split())


def test_gitweb_s_files_are_no_set_of_filters():
    assert not family_of("http://a.test/gitweb.cgi?p=tea.git;a=blob;f=a.c;h=1f;hb=HEAD")
    assert family_of("http://a.test/shop.cgi?p=tea;a=green;f=loose").kind == "set of filters"
