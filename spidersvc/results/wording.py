"""Sentences about a job, the same in the terminal, the report and the workbook."""

import re
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from urllib.parse import unquote, urlsplit

from spidersvc.judging.verdict import NOT_EXAMINED, is_document
from spidersvc.protocol.alphabets import beyond_ocr
from spidersvc.protocol.approvals import Approval
from spidersvc.protocol.summary import Place, Summary, follows_links

MOST_IN_A_LOG = 20  # lines of each list
_FILE_NOUNS = {"image": "picture", "document": "document", "page": "page", "frame": "frame"}


def plural(number: int, noun: str) -> str:
    ending = "" if number == 1 else "es" if noun.endswith("ch") else "s"
    return f"{number:,} {noun}{ending}"


def readable(url: str) -> str:
    """With letters for their escapes: /café, not /caf%C3%A9. Spaces and signs stay escaped."""

    def letters(escapes: re.Match[str]) -> str:
        text = unquote(escapes[0])
        return text if text.isprintable() and "\ufffd" not in text else escapes[0]

    return re.sub("(?:%[89A-Fa-f][0-9A-Fa-f])+", letters, url)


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
        parts.append(f"{plural(summary['matches'], 'match')} on {_with_matches(summary)}")
    if summary["failed"]:
        parts.append(f"{summary['failed']:,} failed")
    return ", ".join(parts)


def timing(summary: Summary) -> str:
    elapsed, pages = duration(summary["elapsed_seconds"]), duration(summary["page_seconds"])
    return f"{elapsed} elapsed; the page times add up to {pages}"


def things_in_words(not_examined: Mapping[str, int]) -> str:
    known = (kind for kind in NOT_EXAMINED if kind in not_examined)
    return ", ".join(f"{not_examined[k]:,} {NOT_EXAMINED[k][not_examined[k] > 1]}" for k in known)


def not_examined_line(not_examined: Mapping[str, int]) -> str:
    return f"Not examined: {things_in_words(not_examined)}." if not_examined else ""


def verdict_line(summary: Summary) -> str:
    """What every view of a job leads with. Empty without keywords."""
    if not summary["verdict"]:
        return ""
    parts = [_finding(summary), not_examined_line(summary["not_examined"])]
    if summary["pictures"] and (keywords := beyond_ocr(summary["keywords"])):
        more = f" and {plural(len(keywords) - 1, 'more keyword')}" * (len(keywords) > 1)
        parts.append(f"The letters of “{keywords[0]}”{more} cannot be read in pictures and scans.")
    if count := summary["not_there"]["count"]:
        urls = ", ".join(map(readable, summary["not_there"]["urls"][:3]))
        parts.append(f"Listed, but not there: {urls}{f' and {count - 3:,} more' * (count > 3)}.")
    return " ".join(filter(None, parts))


def _finding(summary: Summary) -> str:
    gaps, documents, unread = summary["gaps"], summary["documents"], _doubts(summary)
    if summary["verdict"] == "found":
        more = f" There may be more: {unread}." if gaps else ""
        return f"Found: {_found(summary)}{_approved(summary)}.{more}"
    if not summary["pages"]:
        return "Unknown: no page could be read."
    kinds = Counter({"page": summary["pages"] - documents, "document": documents, "picture": 0})
    for kind, count in summary["files"].items():
        kinds[_FILE_NOUNS.get(kind, "file")] += count
    if summary["arguments"].get("read_images"):  # Then pages and documents have some too.
        kinds["picture"] = 0 if beyond_ocr(summary["keywords"]) else summary["pictures"]
    read = _listed(kinds)
    if summary["verdict"] == "clear":
        return f"Clear: no match in {read}{_approved(summary)}."
    doubt = unread if gaps else "the job is incomplete"
    return f"Unknown: no match in {read}, but {doubt}{_approved(summary)}."


def _approved(summary: Summary) -> str:
    kinds = {"passage": summary["approved_passages"], "gap": summary["approved_gaps"]}
    things = " and ".join(plural(count, noun) for noun, count in kinds.items() if count)
    return things and f"; {things} {'is' if sum(kinds.values()) == 1 else 'are'} approved"


def recheck_line(summary: Summary, unseen: int) -> str:
    """In the place of the verdict's sentence. `unseen` fixed passages have lost their pages."""
    counts = summary["recheck"]["counts"]
    shown = (name for name in ("fixed", "left", "new", "unknown") if counts[name] or name == "left")
    fates = ", ".join(f"{counts[name]:,} {name}" for name in shown)
    why = f"For {unseen:,} of the fixed, the page has gone or another is in its place. "
    return (
        f"Checked again: {fates}{_approved(summary)}. {why if unseen else ''}"
        "Only the pages to edit were read. For a verdict on the site, run the whole job again."
    )


def approved_gap_lines(summary: Summary) -> list[str]:
    lines = [
        f"{readable(note['url'])} ({note['gap']}): "
        + "; ".join(each["reason"] for each in note["approved_by"])
        for note in summary["approved_gap_notes"]
    ]
    more = summary["approved_gaps"] - len(lines)
    return [*lines, f"And {more:,} more."] if more else lines


def _listed(counts: Mapping[str, int]) -> str:
    """As in "2 pages, 1 document and 3 pictures"."""
    *others, last = [plural(count, noun) for noun, count in counts.items() if count] or ["0 pages"]
    return f"{', '.join(others)} and {last}" if others else last


def _with_matches(summary: Summary) -> str:
    return _listed({"page": summary["pages_with_matches"], "file": summary["files_with_matches"]})


def _doubts(summary: Summary) -> str:
    gaps = summary["gaps"]
    sites = sum(gap["gap"] == "login" for gap in summary["sitemap_gaps"])
    possible, parts = gaps.get("possible", 0), []
    if possible:
        parts.append(f"{plural(possible, 'passage')} {'is' if possible == 1 else 'are'} possible")
    if sites:  # Such a gap stands for a whole site, however many URLs that has.
        parts.append(f"{plural(sites, 'site')} may not have taken the login")
    if urls := sum(gaps.values()) - possible - sites:
        verb = "was" if urls == 1 else "were"
        parts.append(f"{plural(urls, 'URL')} {verb} not read, or not in full")
    return ", and ".join(parts)


def _found(summary: Summary) -> str:
    parts, uncounted = [], summary["uncounted_passages"]
    if summary["matches"]:
        found = f"{plural(summary['matches'], 'match')} on "
        if summary["passages"] > uncounted and not summary["unlisted_matches"]:
            found = f"{plural(summary['passages'] - uncounted, 'passage')}, with {found}"
        parts.append(found + _with_matches(summary))
    if uncounted:
        passages = plural(uncounted, "more passage" if parts else "passage")
        parts.append(f"{passages} on pages that are not counted, such as a redirect or a log-in")
    return ", and ".join(parts)


def asides(summary: Summary) -> list[str]:
    """What is worth knowing, but no cause for doubt."""
    outcomes, found = summary["outcomes"], []
    if summary["folded"]:
        kinds = [plural(outcomes[kind], kind) for kind in ("duplicate", "view") if kind in outcomes]
        found.append(f"Not counted as pages: {' and '.join(kinds)}.")
    if count := summary["view_matches"]:
        found.append(f"Left out of the totals: {plural(count, 'match')} in views, such as history.")
    is_plain_list = follows_links(summary["arguments"]) and not summary["keywords"]
    count = summary["scripts_not_run"] if summary["arguments"].get("render") != "always" else 0
    if is_plain_list and count:  # With keywords, the verdict names them.
        found.append(
            f"The scripts of {plural(count, 'page')} were not run, so links that only they make "
            "are missing. To run all, set render to always."
        )
    if summary["sitemaps"] and not any(note["urls"] for note in summary["sitemaps"]):
        found.append("No sitemap was read, so only pages that are linked to were found.")
    if follows_links(summary["arguments"]) and (hosts := _hosts_not_examined(summary)):
        found.append(
            "To read the documents on other sites, name their hosts as further domains to follow "
            f"links to: {', '.join(hosts[:5])}{' and others' * (len(hosts) > 5)}."
        )
    return found


def _hosts_not_examined(summary: Summary) -> list[str]:
    notes = [note for note in summary["not_examined_notes"] if note["kind"] == "other_site"]
    urls = [url for note in notes for url, _ in note["things"] if is_document(url)]
    return list(dict.fromkeys(urlsplit(url).netloc for url in urls))


def gap_lines(summary: Summary, place: Place, job: Sequence[str] = ("FOLDER",)) -> list[str]:
    """`job` is the words by which `spidersvc retry` finds the job."""
    path = shlex.join(job)
    return [
        f"{note['what']}: {note['advice'][place].replace('FOLDER', path)}"
        for note in summary["gap_notes"]
    ]


def closing_lines(
    summary: Summary, place: Place, job: Sequence[str], passages: Iterable[str] = ()
) -> list[str]:
    """For a log: the verdict, the gaps, the `passages` and the notices, and last the totals."""
    verdict, gaps = summary["conclusion"], gap_lines(summary, place, job)
    gaps += [f"Approved gap: {line}" for line in approved_gap_lines(summary)[:MOST_IN_A_LOG]]
    lines = [verdict, *gaps, *passages, *summary["notices"], *summary["asides"], headline(summary)]
    return [line for line in lines if line]


def notices(summary: Summary, unlinked: int) -> list[str]:
    """What limits the totals, besides gaps. For an incomplete job, the first one says so."""
    found = [] if summary["complete"] else [_incomplete(summary)]
    if not summary["pages"]:
        found.append("No page could be read, so nothing was counted.")
    if summary["pages"] and summary["arguments"].get("match") != "regex":
        found += islice(_taken_literally(summary), 1)
    if unlinked:
        found.append(
            f"Not read: {plural(unlinked, 'URL')} on a listed site that only another site links "
            "to. To follow such links, name the sites as further hosts to follow links to."
        )
    if unused := summary["unused_approvals"]:
        named = ", ".join(Approval(**each).in_words() for each in unused[:5])
        more = f" and {len(unused) - 5:,} more" * (len(unused) > 5)
        verb = "matches" if len(unused) == 1 else "match"
        found.append(f"{plural(len(unused), 'approval')} no longer {verb} anything: {named}{more}.")
    if count := summary["nothing_selected"]["count"]:
        found.append(
            f"The selector {summary['arguments']['select']} matched nothing on "
            f"{plural(count, 'page')}, so nothing was counted there."
        )
    return found


def _taken_literally(summary: Summary) -> Iterator[str]:
    for keyword, total in summary["keywords"].items():
        is_list = re.search(r"\D[,;，；、]|[,;，；、]\D", keyword)  # but not 1,200
        if not total["count"] and (is_list or keyword[0] + keyword[-1] in ('""', "“”")):
            yield (
                f"No match for {keyword!r}, which was looked for with its punctuation. "
                "Did you mean several? Give each keyword on its own, and without quotes."
            )


def _incomplete(summary: Summary) -> str:
    left = f" with {plural(summary['pending'], 'URL')} still to do" if summary["pending"] else ""
    if summary["ending"] == "over_budget":
        unread = summary["outcomes"].get("over_budget", 0) + summary["pending"]
        cause = f"the page budget ran out, leaving {plural(unread, 'URL')} unread"
    else:
        verbs = {"failed": "failed", "incomplete": "could not read everything"}
        cause = f"the job {verbs.get(summary['ending'], 'was stopped')}{left}"
    if summary["error"]:
        cause += f" ({summary['error'].rstrip('.')})"
    return f"Incomplete: {cause}. The totals cover only the pages that were read."
