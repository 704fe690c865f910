"""The service's API as methods."""

import os
import secrets
import time
from collections.abc import Callable, Iterator, Mapping
from itertools import count
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

from spidersvc.client import downloads, logins, streams
from spidersvc.client.approvals import with_approvals_read
from spidersvc.client.connection import CONNECT_SECONDS, OnOutage, ServiceConnection, server_url
from spidersvc.client.errors import ServiceError
from spidersvc.protocol.cookie_files import read_cookie_file
from spidersvc.protocol.errors import BadInput
from spidersvc.protocol.events import Progress
from spidersvc.protocol.jobs import (
    STATES,
    ClientStatus,
    Event,
    JobStatus,
    SeriesStatus,
    State,
    is_live,
)
from spidersvc.protocol.rows import Row

SERVER_VARIABLE = "SPIDERSVC_SERVER"
LOGIN_VARIABLE = "SPIDERSVC_LOGIN"
PATIENCE = 600.0
WORKBOOK_SECONDS = 3600
CHANGES_FILES = ("compare.html", "compare-passages.csv", "compare.csv", "compare-keywords.csv")

Texts = str | list[str]
Folder = str | os.PathLike[str]
Run = str | int | None  # a job's name, or a run's number in its series


def split_code(code: str) -> tuple[str, str]:
    client, colon, secret = code.strip().partition(":")
    if not (client and colon and secret):
        raise BadInput("code: a login code is ID:SECRET", "code")
    return client, secret


def chosen_server(server: str | None) -> str:
    if not (server := server or os.getenv(SERVER_VARIABLE) or logins.read().default):
        raise BadInput("no service is known; run `spidersvc login SERVER` first", "server")
    return server_url(server)


class Client:
    """One client of one service.

    Once the service has answered, a call keeps trying through an outage of up to `patience`
    seconds, and tells `on_outage` the cause.
    Refusals raise ServiceError, and bad local input BadInput. Use one Client per thread.
    """

    def __init__(
        self,
        server: str,
        client: str,
        secret: str,
        patience: float = PATIENCE,
        on_outage: OnOutage = None,
    ) -> None:
        self.id, self.secret = client, secret
        self.connection = ServiceConnection(server, (client, secret), patience, on_outage)
        self.server = self.connection.server

    @classmethod
    def register(cls, server: str, invite: str | None = None) -> Self:
        """A new client. Keep its `id` and `secret`, or use `connect`, which does."""
        reply = ServiceConnection(server, None, 0).call("POST", "register.json", invite=invite)
        return cls(server, reply["client"], reply["secret"])

    @classmethod
    def saved(cls, server: str | None = None, on_outage: OnOutage = None) -> Self:
        """The login in SPIDERSVC_LOGIN, or the saved one. By default, for the last server used."""
        server = chosen_server(server)
        if not (code := os.getenv(LOGIN_VARIABLE) or logins.read().codes.get(server)):
            raise BadInput(f"you have no login there; run `spidersvc login {server}`", "server")
        return cls(server, *split_code(code), on_outage=on_outage)

    @classmethod
    def connect(cls, server: str, invite: str | None = None, on_outage: OnOutage = None) -> Self:
        """The saved login for this server. If there is none, one is registered and saved."""
        server = server_url(server)
        if not os.getenv(LOGIN_VARIABLE):
            with logins.editing() as saved:
                if server not in saved.codes:
                    new = cls.register(server, invite)
                    saved.codes[server] = f"{new.id}:{new.secret}"
                saved.default = server
        return cls.saved(server, on_outage)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.connection.close()

    def search(self, urls: Texts, keyword: Texts, **arguments: Any) -> str:
        return self.schedule("search", {"urls": urls, "keyword": keyword, **arguments})

    def links(self, urls: Texts, **arguments: Any) -> str:
        return self.schedule("links", {"urls": urls, **arguments})

    def audit(self, urls: Texts, keyword: Texts, **arguments: Any) -> str:
        return self.schedule("audit", {"urls": urls, "keyword": keyword, **arguments})

    def schedule(self, spider: str, arguments: Mapping[str, Any]) -> str:
        """Start a job and return its name.

        `jobid`, `webhook`, `series`, `keep_for_comparing` and `every` may be among the arguments.
        """
        return self._start("schedule.json", spider, {**self._sendable(arguments), "spider": spider})

    def recount(self, job: str, keyword: Texts | None = None, **rules: Any) -> str:
        """Start a job that counts in another's kept pages, and return its name."""
        fields = {**self._sendable(rules), "job": job, "keyword": keyword}
        return self._start("recount.json", "recount", fields)

    def recheck(self, job: str | None = None, **arguments: Any) -> str:
        """Start a job that reads just the pages to edit of a job, or of a `series`."""
        return self._start("recheck.json", "recheck", {**self._sendable(arguments), "job": job})

    def approve(self, job: str | None = None, **change: Any) -> str | None:
        """Change what a finished job, or a `series`, lets stay. Returns the new verdict.

        It adds `approve`, `approvals_file` and `approvals`, and takes away those in `remove`.
        """
        fields = {**self._sendable(change), "job": job}
        return self.connection.call("POST", "approvals.json", **fields)["verdict"]

    def approvals(self, job: str | None = None, series: str | None = None) -> list[dict[str, str]]:
        return self.connection.call("GET", "approvals.json", job=job, series=series)["approvals"]

    def retry(self, job: str, **changes: Any) -> None:
        """Have a finished job fetch its gaps again. It is then unfinished, so `wait` for it.

        It takes a larger `depth` or `max_pages`, a fresh `header`, `cookies_file` or `cookies`,
        and `approve`, `approvals_file`, `accept`, `fail_on` and `xlsx`.
        """
        fields, before = {**self._sendable(changes), "job": job}, self.status(job)["retries"]
        attempts = count()

        def attempt() -> None:
            # If it was only the answer that got lost, the job must not be retried twice.
            if not (next(attempts) and self.status(job)["retries"] > before):
                self.connection.call_once("POST", "retry.json", fields)

        self.connection.persist(attempt)

    def _sendable(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """The service cannot read local files, so a `cookies_file` is sent as its content."""
        fields = with_approvals_read(self.connection, arguments)
        if name := fields.pop("cookies_file", None):
            if fields.get("cookies"):
                raise BadInput("cookies_file: give it or cookies, not both", "cookies_file")
            fields["cookies"] = read_cookie_file(os.fspath(name))
        return fields

    def _start(self, call: str, prefix: str, arguments: Mapping[str, Any]) -> str:
        # Named here, so that asking again after a lost answer cannot start a second job.
        name = arguments.get("jobid") or f"{prefix}-{secrets.token_hex(5)}"
        fields, attempts = {**arguments, "jobid": name}, count()
        if arguments.get("jobid") and (old := self._status(name)) and is_live(old):
            raise ServiceError(f"jobid: you already have a job named {name}", 409, "jobid")

        def attempt() -> None:
            repeated = next(attempts)
            try:
                self.connection.call_once("POST", call, fields)
            except ServiceError:
                if not (repeated and (job := self._status(name)) and is_live(job)):
                    raise

        self.connection.persist(attempt)
        return name

    def _status(self, job: str, client: str | None = None) -> JobStatus | None:
        status: JobStatus = self.connection.call("GET", "status.json", job=job, client=client)
        return status if status["currstate"] else None

    def status(self, job: str, client: str | None = None) -> JobStatus:
        """`client` is for the admin, here and in `cancel`."""
        if not (status := self._status(job, client)):
            raise ServiceError(f"there is no job named {job} on {self.server}", 404, "job")
        return status

    def jobs(self) -> list[JobStatus]:
        listing = self.connection.call("GET", "listjobs.json")
        jobs = [job for state in STATES for job in listing[state]]
        return sorted(jobs, key=lambda job: job["create_time"] or "")

    def cancel(self, job: str, client: str | None = None) -> State | None:
        """The state that the job was in, or None if it had ended."""
        self.status(job, client)
        return self.connection.call("POST", "cancel.json", job=job, client=client)["prevstate"]

    def rows(self, job: str) -> Iterator[Row]:
        """The rows so far, one for each URL. The service sends a corrected row again."""
        latest: dict[str, Row] = {}
        page: dict[str, Any] = {"next": 0, "more": True}
        while page["more"]:
            page = self.connection.call("GET", "rows.json", job=job, after=page["next"])
            latest.update((row["url"], row) for row in page["rows"])
        yield from latest.values()

    def events(self, job: str | None = None, rows: bool = False) -> Iterator[Event]:
        """Events of all jobs without end, or of one until it is done. A URL's last row counts."""
        return streams.follow(self.connection, job, rows)

    def wait(
        self,
        job: str,
        on_progress: Callable[[Progress], None] | None = None,
        on_state: Callable[[JobStatus], None] | None = None,
    ) -> JobStatus:
        while True:
            try:
                for name, data in self.events(job):
                    if name == "progress" and on_progress:
                        on_progress(data["progress"])
                    elif name == "state" and on_state:
                        on_state(data)
                    elif name == "done":
                        return data
            except ServiceError as error:
                if error.code not in (404, 410, 429):
                    raise
            # Poll instead: the quota of event streams is used up, or the results are gone.
            if (status := self.status(job))["currstate"] == "finished":
                return status
            time.sleep(1)

    def fetch(self, job: str, folder: Folder, xlsx: bool = False, keep: bool = False) -> JobStatus:
        """Download a finished job's files and check them. Unless `keep`, `remove` the job."""
        path, out = f"results/{quote(job, safe='')}", Path(folder)
        status = self.status(job)
        if status["results"] != "available":
            code, cause = _NOT_AVAILABLE[status["results"]]
            raise ServiceError(f"job {job} {cause}", code)
        if xlsx and status["files"]:
            self.connection.persist(lambda: self._make_workbook(path))
            status = self.status(job)
        if status["files"]:
            downloads.prepare(out, status["files"])
            # A folder with a summary is complete, here as after a local run.
            for file in sorted(status["files"], key=lambda file: file["name"] == "summary.json"):
                downloads.download(self.connection, f"{path}/{file['name']}", file, out)
            downloads.make_durable(out)
        # On a full disk the server may have rows but no files. `rows` still gets them.
        has_rows = status["progress"] and status["progress"]["done"]
        if not keep and (status["files"] or not has_rows):
            self.remove(job)
        return status

    def _make_workbook(self, path: str) -> None:
        """The service builds it on the first request. A GET, as a HEAD gets no error message."""
        timeout, one_byte = (CONNECT_SECONDS, WORKBOOK_SECONDS), {"Range": "bytes=0-0"}
        self.connection.send("GET", f"{path}/results.xlsx", headers=one_byte, timeout=timeout)

    def collect(self, job: str, folder: Folder, xlsx: bool = False) -> JobStatus:
        """Wait for the job's end, then fetch its files."""
        self.wait(job)
        return self.fetch(job, folder, xlsx)

    def remove(self, job: str) -> None:
        """Have the server delete its copy of a finished job's data."""
        try:
            self.connection.call("DELETE", f"results/{quote(job, safe='')}")
        except ServiceError as error:
            if error.code != 410:
                raise

    def all_series(self) -> list[SeriesStatus]:
        return self.connection.call("GET", "series.json")["series"]

    def series(self, name: str) -> SeriesStatus:
        """With its `runs`, oldest first."""
        if not name:
            raise BadInput("name: name the series", "name")
        return self.connection.call("GET", "series.json", name=name)

    def set_series(self, name: str, **changes: Any) -> SeriesStatus:
        """Add a `job`, set `every` or `paused`, or change the arguments of the runs to come.

        Those are a spider's, such as `accept` or a fresh `header`. A blank one is reset.
        """
        return self.connection.call("POST", "series.json", name=name, **self._sendable(changes))

    def delete_series(self, name: str) -> None:
        self.connection.call("POST", "delseries.json", name=name)

    def changes(self, old: Run = None, new: Run = None, series: str | None = None) -> Any:
        """Between two jobs by name, or two runs of a series by number: by default its last two."""
        fields = {"old": old, "new": new, "series": series}
        return self.connection.call("GET", "changes.json", **fields)

    def fetch_changes(
        self, folder: Folder, old: Run = None, new: Run = None, series: str | None = None
    ) -> list[Path]:
        """The same, as the files that `spidersvc compare` writes."""
        fields = {"old": old, "new": new, "series": series}
        return [
            downloads.save(self.connection, "changes.json", Path(folder, name), file=name, **fields)
            for name in CHANGES_FILES
        ]

    def fetch_trend(self, series: str, folder: Folder) -> list[Path]:
        path = f"series/{quote(series, safe='')}"
        return [
            downloads.save(self.connection, f"{path}/{name}", Path(folder, name))
            for name in ("trend.html", "trend.csv")
        ]

    def is_known(self) -> bool:
        """Whether the service accepts this login."""
        return self.connection.call("GET", "session.json")["client"] == self.id

    def new_code(self) -> str:
        """A further ID:SECRET for this client, to log in with elsewhere."""
        return self.connection.call("POST", "addsecret.json")["code"]

    def codes(self) -> list[dict[str, Any]]:
        """This client's login codes, each with `id`, `created`, `used`, `first` and `current`."""
        return self.connection.call("GET", "listsecrets.json")["secrets"]

    def withdraw_code(self, code_id: str) -> list[str]:
        """End a code, or "all", and the logins made from it. Returns the ended codes' IDs."""
        return self.connection.call("POST", "delsecret.json", id=code_id)["withdrawn"]

    def clients(self) -> list[ClientStatus]:
        return self.connection.call("GET", "listclients.json")["clients"]

    def revoke(self, client: str) -> None:
        self.connection.call("POST", "revoke.json", client=client)


_NOT_AVAILABLE = {
    None: (409, "has not ended yet"),
    "received": (410, "was already received, and the server has deleted its copy"),
    "expired": (410, "has expired, and the server has deleted its results"),
}
