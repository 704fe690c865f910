"""Adding rows up into a summary."""

from collections import Counter, defaultdict

from spidersvc.protocol.errors import ExitCode
from spidersvc.protocol.record import JobRecord
from spidersvc.protocol.rows import BROKEN, FAILED, OUTCOMES, UNLINKED_ON_ITS_SITE, BrokenLink, Row
from spidersvc.protocol.summary import FORMAT_VERSION, NamedUrls, Summary, follows_links
from spidersvc.results.pages import SeenPages
from spidersvc.results.wording import notices

URLS_NAMED = 100


def _name(named: NamedUrls, url: str) -> None:
    named["count"] += 1
    if len(named["urls"]) < URLS_NAMED:
        named["urls"].append(url)


class Totals:
    def __init__(self, record: JobRecord) -> None:
        self._record = record
        self._seen = SeenPages(follows_links(record.arguments))
        self._selects = bool(record.arguments.get("select"))
        self._outcomes: dict[str, int] = dict.fromkeys(OUTCOMES, 0)
        self._counts: dict[str, int] = dict.fromkeys(record.arguments["keyword"], 0)
        self._pages_by_keyword: Counter[str] = Counter()
        self._rows_by_depth: dict[int, int] = defaultdict(int)
        self._pages_by_depth: dict[int | None, int] = defaultdict(int)
        self._seconds = 0.0
        self._pages_with_matches = 0
        self._needs_scripts = NamedUrls(count=0, urls=[])
        self._nothing_selected = NamedUrls(count=0, urls=[])
        self._sitemap_only = NamedUrls(count=0, urls=[])
        self._broken_urls = self._broken_links = self._unlinked = 0
        self._last_broken: str | None = None

    def close(self) -> None:
        self._seen.close()

    def add(self, row: Row) -> None:
        self._outcomes[row["outcome"]] += 1
        self._seconds += row["seconds"] or 0
        if row["depth"] is not None:
            self._rows_by_depth[row["depth"]] += 1
        self._unlinked += row["detail"] == UNLINKED_ON_ITS_SITE
        if row["sitemap_only"]:
            _name(self._sitemap_only, row["url"])
        if row["outcome"] == "ok" and self._seen.is_new(row):
            self._add_page(row)

    def _add_page(self, row: Row) -> None:
        self._pages_by_depth[row["depth"]] += 1
        if row["needs_scripts"]:
            _name(self._needs_scripts, row["url"])
        if self._selects and row["detail"] and not row["words"]:
            _name(self._nothing_selected, row["url"])
        if counts := row["counts"]:
            self._pages_with_matches += 1
            self._pages_by_keyword.update(iter(counts))
            for keyword, count in counts.items():
                self._counts[keyword] += count

    def add_broken(self, link: BrokenLink) -> None:
        self._broken_links += 1
        self._broken_urls += link.url != self._last_broken
        self._last_broken = link.url

    def summary(self) -> Summary:
        record = self._record
        summary = Summary(
            format_version=FORMAT_VERSION,
            spider=record.spider,
            arguments=record.arguments,
            url_count=record.url_count,
            started=record.started,
            finished=record.finished,
            complete=record.ending == "finished",
            ending=record.ending,
            error=record.error,
            exit_code=int(self._exit_code()),
            notices=[],
            elapsed_seconds=round(record.elapsed_seconds, 3),
            page_seconds=round(self._seconds, 3),
            rows=sum(self._outcomes.values()),
            pending=record.pending,
            pages=sum(self._pages_by_depth.values()),
            pages_with_matches=self._pages_with_matches,
            matches=sum(self._counts.values()),
            failed=sum(self._outcomes[outcome] for outcome in FAILED),
            broken_urls=self._broken_urls,
            broken_links=self._broken_links,
            outcomes={outcome: rows for outcome, rows in self._outcomes.items() if rows},
            keywords={
                keyword: {"count": count, "pages": self._pages_by_keyword[keyword]}
                for keyword, count in self._counts.items()
            },
            depths=[
                {"depth": depth, "rows": rows, "pages": self._pages_by_depth.get(depth, 0)}
                for depth, rows in sorted(self._rows_by_depth.items())
            ],
            needs_scripts=self._needs_scripts,
            nothing_selected=self._nothing_selected,
            sitemap_only=self._sitemap_only,
            sitemaps=record.sitemaps,
        )
        summary["notices"] = notices(summary, self._unlinked)
        return summary

    def _exit_code(self) -> ExitCode:
        ending, fail_on = self._record.ending, self._record.arguments.get("fail_on", ())
        if ending == "interrupted":
            return ExitCode.INCOMPLETE
        if ending == "failed" or not self._outcomes["ok"]:
            return ExitCode.FAILED
        broken = self._broken_links or any(self._outcomes[outcome] for outcome in BROKEN)
        if ("match" in fail_on and self._pages_with_matches) or ("broken" in fail_on and broken):
            return ExitCode.FAIL_ON
        return ExitCode.INCOMPLETE if ending == "over_budget" else ExitCode.DONE
