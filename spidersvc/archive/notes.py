"""What pages.warc.gz says beyond the WARC standard, so that a job can be played back exactly.

Answers are `response` records and rendered pages are `conversion` records. The job's arguments,
and each failure without an answer, are `metadata` records. Other tools ignore what they don't know.

Further `conversion` records have the purpose `other`: what a POST gave a page's scripts; or with a
login, the packed passages of a file that they loaded, with its digest and the keywords' in `via`.
"""

from typing import Any, Literal, TypedDict

FILE_NAME = "pages.warc.gz"
FORMAT_VERSION = 2

NOTE_FIELD = "Spidersvc-Note"  # a record's RecordNote, as JSON
JOB_URI = "urn:spidersvc:job"
LOGIN_URI = "urn:spidersvc:login"  # JSON: a site, and its LoginCheck. The last one counts.
# With a picture's key, it names the record of what was seen there: a Sight's fields as JSON.
SIGHT_URI = "urn:spidersvc:picture:"
JOB_PREFIX = b"job: "  # the job's record has one field, a KeptJob as JSON
# The length that the server gave for a body that was left unread. Common Crawl has this name too.
SENT_LENGTH = b"X-Crawler-Content-Length"

# Why a URL was requested: for its row; for its row, going round a loop of redirects in one go;
# for the row of a file that a page loads; or for something else, such as robots.txt or a script
# for the browser.
Purpose = Literal["row", "loop", "file", "other"]


# The fields of its row that a failure decides.
FAILURE_FIELDS = ("rule", "detail", "status", "content_type", "bytes")


class RecordNote(TypedDict, total=False):
    # A URL may answer in several ways within one job, as in a cookie check. These two tell which
    # request got which answer. `via` is a digest of the URLs that redirected to this one.
    purpose: Purpose
    via: str
    # Equal within a chain of redirects if the cookies were. It tells nothing else about them.
    cookies: str
    seconds: float
    head: str  # of a rendered page, as in HTTP. Replay tools take all its content for the page.
    failure: dict[str, Any]


class KeptJob(TypedDict):
    format_version: int
    spider: str
    arguments: dict[str, Any]  # as `Arguments.public()` gives them, but with every URL
