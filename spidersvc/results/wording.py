"""Sentences about a job, the same in the terminal, the report and the workbook."""

from collections.abc import Iterator
from itertools import islice

from spidersvc.protocol.summary import Summary, follows_links


def plural(number: int, noun: str) -> str:
    ending = "" if number == 1 else "es" if noun.endswith("ch") else "s"
    return f"{number:,} {noun}{ending}"


def duration(seconds: float) -> str:
    if seconds < 0.9995:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 59.95:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def headline(summary: Summary) -> str:
    parts = [f"{plural(summary['pages'], 'page')} read"]
    if follows_links(summary["arguments"]):
        parts.insert(0, f"{plural(summary['rows'] + summary['pending'], 'URL')} found")
    if summary["keywords"] and summary["pages"]:
        pages = plural(summary["pages_with_matches"], "page")
        parts.append(f"{plural(summary['matches'], 'match')} on {pages}")
    if summary["failed"]:
        parts.append(f"{summary['failed']:,} failed")
    return ", ".join(parts)


def timing(summary: Summary) -> str:
    elapsed, pages = duration(summary["elapsed_seconds"]), duration(summary["page_seconds"])
    return f"{elapsed} elapsed; the page times add up to {pages}"


def notices(summary: Summary, unlinked: int) -> list[str]:
    """What limits the totals. For an incomplete job, the first one says so."""
    found = [] if summary["complete"] else [_incomplete(summary)]
    if not summary["pages"]:
        found.append("No page could be read, so nothing was counted.")
    if count := summary["outcomes"].get("robots"):
        found.append(f"Not read because of robots.txt: {plural(count, 'URL')}.")
    if count := summary["outcomes"].get("forbidden_address"):
        found.append(
            f"At a private address: {plural(count, 'URL')}. "
            "The service's operator can admit it with --allow-network."
        )
    if summary["pages"] and summary["arguments"].get("match") != "regex":
        found += islice(_taken_literally(summary), 1)
    if unlinked:
        found.append(
            f"Not read: {plural(unlinked, 'URL')} on a listed site that only another site links "
            "to. To follow such links, name the sites in `domains` too."
        )
    if count := summary["needs_scripts"]["count"]:
        found.append(
            f"Almost empty without scripts: {plural(count, 'page')}. "
            "Scripts are not run, so a zero there proves nothing."
        )
    if count := summary["nothing_selected"]["count"]:
        found.append(
            f"The selector {summary['arguments']['select']} matched nothing on "
            f"{plural(count, 'page')}, so nothing was counted there."
        )
    if problems := [note for note in summary["sitemaps"] if note["problem"]]:
        more = f" (and {len(problems) - 1:,} more)" if len(problems) > 1 else ""
        found.append(f"Sitemap problem at {problems[0]['url']}{more}: {problems[0]['problem']}")
    return found


def _taken_literally(summary: Summary) -> Iterator[str]:
    for keyword, total in summary["keywords"].items():
        if not total["count"] and (", " in keyword or keyword[0] + keyword[-1] in ('""', "“”")):
            yield (
                f"No match for {keyword!r}, which was looked for with its commas and quotes. "
                "Give each keyword on its own, and without quotes."
            )


def _incomplete(summary: Summary) -> str:
    left = (
        f" with {plural(summary['pending'], 'URL')} still to do, listed in pending.txt"
        if summary["pending"]
        else ""
    )
    if summary["ending"] == "over_budget":
        unread = summary["outcomes"].get("over_budget", 0) + summary["pending"]
        cause = f"the page budget ran out, leaving {plural(unread, 'URL')} unread"
    else:
        cause = f"the job {'failed' if summary['ending'] == 'failed' else 'was stopped'}{left}"
    if summary["error"]:
        cause += f" ({summary['error'].rstrip('.')})"
    return f"Incomplete: {cause}. The totals cover only the pages that were read."
