"""What a page took is freed when it has been read, not when the collector next runs."""

import gc
from pathlib import Path

import pytest

from spidersvc.content.criteria import Criteria
from spidersvc.content.reader import Reader
from spidersvc.job.worker import answer_to
from tests.support.pdfs import SCAN, pdf
from tests.support.reading import URL

PAGE = b"""<title>tea</title><script>x</script><main><nav>menu</nav><a href=/tea>tea</a>
<img alt=tea src=tea.png><iframe srcdoc='<p>tea'></iframe><form><input type=password></form>
<div><template shadowrootmode=open><slot></slot></template>tea</div></main>"""


def left_in_cycles(read):
    """The names of the types of all that only the collector could free after `read`."""
    read()  # The first read imports modules, which makes garbage of its own.
    gc.collect()
    gc.disable()
    try:
        read()
        gc.set_debug(gc.DEBUG_SAVEALL)
        gc.collect()
        return {type(each).__name__ for each in gc.garbage}
    finally:
        gc.set_debug(0)
        gc.garbage.clear()
        gc.enable()


@pytest.mark.parametrize(
    "options",
    [
        {"look_in": "text", "match": "word"},
        {"look_in": "all", "links": True, "check_assets": True},
        {"look_in": "html", "select": "main", "skip": "nav", "match": "regex"},
    ],
)
def test_formats_that_the_job_reads_in_its_own_process_make_no_cycle(options):
    reader = Reader(Criteria(("tea",), **options))

    def read():
        for content_type in ("text/html", "application/xhtml+xml", "text/xml", "text/plain"):
            assert reader.read(PAGE, content_type, URL).counts

    assert left_in_cycles(read) == set()


def test_a_worker_frees_the_cycles_that_libraries_make(convert):
    reader = Reader(Criteria(("tea",), look_in="all"))
    workbook = convert(Path(__file__).with_name("documents") / "budget.fods", "xls")
    assert "Book" in left_in_cycles(lambda: reader.read(workbook, "", URL))
    for body in (workbook, pdf("tea"), pdf(SCAN)):
        assert (
            left_in_cycles(lambda body=body: answer_to(reader, type(reader).read, body, "", URL))
            == set()
        )
