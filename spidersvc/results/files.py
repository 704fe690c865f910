"""Writes a job's result files, in one pass over its rows."""

from contextlib import ExitStack, closing
from pathlib import Path

import orjson

from spidersvc.protocol.record import JobRecord, RowSource
from spidersvc.protocol.rows import BrokenLink
from spidersvc.protocol.summary import Summary, follows_links
from spidersvc.protocol.text import printable
from spidersvc.results.atomic import remove_drafts, replacing
from spidersvc.results.csvfiles import CsvFile, ResultsCsv
from spidersvc.results.lines import brief_row
from spidersvc.results.report import Report
from spidersvc.results.totals import Totals


def write_results(out: Path, record: JobRecord, source: RowSource) -> Summary:
    """Write each file atomically, and summary.json last: a folder that has it is complete."""
    remove_drafts(out)
    with ExitStack() as stack:
        jsonl, csv, urls, html = (
            stack.enter_context(replacing(out / name))
            for name in ("results.jsonl", "results.csv", "urls.txt", "report.html")
        )
        totals = stack.enter_context(closing(Totals(record)))
        table = ResultsCsv(csv, record.arguments["keyword"])
        report = Report(html, record)
        for line in source.lines():
            row = brief_row(line)
            jsonl.write(line + b"\n")
            url = row["url"]
            urls.write(f"{url if url.isprintable() else printable(url)}\n".encode())
            table.add(row)
            totals.add(row)
            report.add(line, row)
        if follows_links(record.arguments):
            file = stack.enter_context(replacing(out / "broken-links.csv"))
            broken = CsvFile(file, BrokenLink._fields)
            for link in source.broken_links():
                broken.write(link)
                totals.add_broken(link)
                report.add_broken(link)
        if record.pending:
            file = stack.enter_context(replacing(out / "pending.txt"))
            file.writelines(f"{printable(url)}\n".encode() for url in source.pending_urls())
        else:
            (out / "pending.txt").unlink(missing_ok=True)
        summary = totals.summary()
        report.finish(summary)

    if record.arguments.get("xlsx"):
        from spidersvc.results.workbook import write_workbook

        write_workbook(out, summary)
    else:
        # One made on request from an earlier, unfinished run would now be out of date.
        (out / "results.xlsx").unlink(missing_ok=True)
    with replacing(out / "summary.json") as file:
        file.write(orjson.dumps(summary, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))
    return summary
