"""Reading one page without a crawl."""

from spidersvc.content.criteria import Criteria
from spidersvc.content.reader import Reader

URL = "http://site.test/docs/page.html?q=1"


def read(body, *keywords, type="text/html; charset=utf-8", url=URL, **rules):
    data = body.encode() if isinstance(body, str) else body
    return Reader(Criteria(keywords, links=True, **rules)).read(data, type, url)


def count(body, keyword="tea", **options):
    return read(body, keyword, **options).counts.get(keyword, 0)


def highlighted(tally, keyword):
    pairs = zip(tally.snippets[keyword], tally.highlights[keyword], strict=True)
    return [passage[start:end] for passage, (start, end) in pairs]
