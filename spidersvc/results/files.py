"""Writes a job's result folder."""

from pathlib import Path

import orjson

from spidersvc.judging.approvals import PhraseFinder
from spidersvc.protocol.record import JobRecord, RowSource
from spidersvc.protocol.summary import Summary
from spidersvc.results.atomic import remove_drafts, replacing
from spidersvc.results.markdown import write_markdown
from spidersvc.results.writer import write_files


def write_results(
    out: Path, record: JobRecord, source: RowSource, find: PhraseFinder | None = None
) -> Summary:
    """Write each file atomically, and summary.json last: a folder that has it is complete.

    Without `find`, no approved phrase covers anything.
    """
    remove_drafts(out)
    summary = write_files(out, record, source, find)
    if not record.pending:
        (out / "pending.txt").unlink(missing_ok=True)
    write_markdown(out, summary)
    if record.arguments.get("xlsx"):
        from spidersvc.results.workbook import write_workbook

        write_workbook(out, summary)
    else:
        # One made on request from an earlier, unfinished run would now be out of date.
        (out / "results.xlsx").unlink(missing_ok=True)
    with replacing(out / "summary.json") as file:
        file.write(orjson.dumps(summary, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))
    return summary
