from spidersvc.spiders.base import JobSpider


class SearchSpider(JobSpider):
    """Counts keywords on the listed pages."""

    name = "search"
