"""Title, counts, and the way into the journal and the result files.

Users' own pipelines run between the counts and the journal, so their changes are in the files.
"""

from typing import Any, Self

from scrapy import signals
from scrapy.crawler import Crawler

from spidersvc.items import Visit
from spidersvc.job.job import job_of


def _as_dict(item: Any) -> dict[str, Any]:
    if type(item) is dict:
        return item
    # Slow to import, and needed only if a user's pipeline has changed the item's type.
    from itemadapter import ItemAdapter

    return ItemAdapter(item).asdict()


class _Pipeline:
    def __init__(self, crawler: Crawler) -> None:
        self.job = job_of(crawler)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def visit_of(self, item: Any) -> Visit | None:
        return self.job.visits.get(_as_dict(item).get("url"))


class TitlePipeline(_Pipeline):
    def process_item(self, item: Any) -> Any:
        if visit := self.visit_of(item):
            visit.add_title(item)
        return item


class CountPipeline(_Pipeline):
    def process_item(self, item: Any) -> Any:
        if visit := self.visit_of(item):
            visit.add_counts(item)
        return item


class ResultsPipeline(_Pipeline):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        crawler.signals.connect(self._write_files, signals.spider_closed)

    def process_item(self, item: Any) -> Any:
        if visit := self.visit_of(item):
            self.job.record(visit, _as_dict(item))
        return item

    def _write_files(self) -> None:
        self.job.finish()
