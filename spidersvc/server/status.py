"""A job as the API shows it."""

import time
from datetime import UTC, datetime

from spidersvc.protocol.jobs import PROJECT, JobStatus
from spidersvc.server.jobs import ServiceJob

QUEUED = "It is waiting for its turn."


def iso(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _scrapyd_time(moment: float | None) -> str | None:
    return datetime.fromtimestamp(moment, UTC).strftime("%Y-%m-%d %H:%M:%S.%f") if moment else None


def job_status(job: ServiceJob) -> JobStatus:
    expires = job.expires if job.results == "available" else None
    return {
        "id": job.name,
        "verdict": job.verdict,
        "gaps": job.gaps,
        "not_examined": job.not_examined,
        "matches": job.matches,
        "changes": job.changes if job.outcome else None,
        "series": job.series_name,
        "run": job.run,
        "client": job.client,
        "project": PROJECT,
        "spider": job.spider,
        "currstate": job.state,
        "waiting": QUEUED if job.state == "pending" else job.waiting,
        "outcome": job.outcome,
        "error": job.details.error if job.outcome else None,
        "exit_code": job.exit_code,
        "results": job.results,
        "files": job.files,
        "created": iso(job.created),
        "ended": iso(job.ended) if job.ended else None,
        "expires": iso(expires) if expires else None,
        "expires_in": round(max(0, expires - time.time()), 1) if expires else None,
        "progress": job.progress,
        "args": job.details.args,
        "url_count": job.url_count,
        "keyword_count": job.keyword_count,
        "secrets": job.secrets,
        "restarts": job.restarts,
        "retries": job.retries,
        "recount_of": job.recount_of,
        "webhook": job.webhook,
        "version": job.version,
        "settings": job.details.settings,
        "pid": job.pid,
        "create_time": _scrapyd_time(job.created),
        # scrapyd's tools expect every finished job to have both.
        "start_time": _scrapyd_time(job.started or job.ended),
        "end_time": _scrapyd_time(job.ended),
        "log_url": None,
        "items_url": f"/results/{job.name}/results.jsonl" if job.files else None,
    }
