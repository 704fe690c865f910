"""An add-on that makes each stage of a page's way raise, for a URL that ends in /fails-in-STAGE."""

from spidersvc import items
from spidersvc.browser.runner import ScriptRunner
from spidersvc.engine.downloader import Downloader
from spidersvc.engine.outages import OutageWatch
from spidersvc.job.readers import Readers
from spidersvc.journal.evidence import EvidenceTable
from spidersvc.spiders import answers

# Each stage, and whether the page has been counted by then.
STAGES = {
    "download": False,
    "answer": False,
    "reading": False,
    "judging": False,
    "scripts": True,
    "outages": True,
}


def _break(owner, name, stage, url_of):
    step = getattr(owner, name)

    def failing(*values, **named):
        if url_of(*values).endswith(f"/fails-in-{stage}"):
            raise RuntimeError("injected")
        return step(*values, **named)

    setattr(owner, name, failing)


class Faults:
    def update_settings(self, settings):
        _break(Downloader, "_add_headers", "download", lambda _, request, origin: request.url)
        _break(answers, "answer_of", "answer", lambda response: response.url)
        _break(Readers, "page", "reading", lambda *values: values[3])
        _break(items, "judge", "judging", lambda seen: seen.asked.url if seen.page else "")
        ScriptRunner.is_for = lambda _, page, content: page.url.endswith("scripts")
        _break(ScriptRunner, "run", "scripts", lambda _, page, content: page.url)
        _break(OutageWatch, "note", "outages", lambda _, origin, answer: answer.url)
        _break(EvidenceTable, "write", "journal", lambda *values: values[-1].asked.url)
