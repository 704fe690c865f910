from spidersvc.protocol.arguments import SearchArguments
from spidersvc.spiders.base import JobSpider


class SearchSpider(JobSpider):
    """Counts keywords on the listed pages."""

    name = "search"
    arguments_model = SearchArguments
