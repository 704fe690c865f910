"""The operator's options. Each is an option of `spidersvc serve` and a key of its config file."""

# ruff: noqa: RUF009

import ipaddress
import re
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, NamedTuple, Self

from spidersvc.protocol.errors import BadInput
from spidersvc.protocol.quantities import count, duration, size


def port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise ValueError("give a number from 0 to 65535")
    return int(text)


def network(text: str) -> str:
    return str(ipaddress.ip_network(text, strict=False))


def host_name(text: str) -> str:
    if not re.fullmatch(r"[\w.-]+", text, re.ASCII):
        raise ValueError("give a name such as crawl.example.org, without scheme or port")
    return text.lower().rstrip(".")


def proxy(text: str) -> str:
    from ada_url import check_url

    url = text if "://" in text else f"http://{text}"
    if not check_url(url) or not url.lower().startswith(("http://", "https://")):
        raise ValueError("give an http or https URL")
    return url


def setting(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals or not name.strip():
        raise ValueError("write it as NAME=VALUE")
    return name.strip(), value.strip()


def folder(text: str) -> Path:
    return Path(text).expanduser().resolve()


class Spec(NamedTuple):
    parse: Callable[[str], Any]
    metavar: str
    default: str | None
    help: str
    repeat: bool = False
    key: str | None = None  # scrapyd's name for it in the config file


def _option(*spec: Any, **more: Any) -> Any:
    return field(metadata={"spec": Spec(*spec, **more)})


@dataclass(frozen=True)
class Options:
    bind: str = _option(str, "ADDRESS", "127.0.0.1", "where to listen", key="bind_address")
    port: int = _option(port, "PORT", "6800", "0 picks a free one", key="http_port")
    data_dir: Path | None = _option(
        folder, "DIR", None, "where all state is kept; by default in your user's data folder"
    )
    keep: float = _option(duration, "TIME", "3h", "how long results wait for their client")
    allow_network: list[str] = _option(
        network, "CIDR", None, "private addresses that jobs and webhooks may reach", repeat=True
    )
    host_name: list[str] = _option(
        host_name, "NAME", None, "a name under which others reach the service", repeat=True
    )
    proxy: str | None = _option(proxy, "URL", None, "proxy for all jobs")
    cluster: str | None = _option(str, "ADDRESS", None, "run jobs on this Dask scheduler")
    tls_ca_file: Path | None = _option(folder, "FILE", None, "certificate of the cluster's CA")
    tls_cert: Path | None = _option(folder, "FILE", None, "our certificate in the cluster")
    tls_key: Path | None = _option(folder, "FILE", None, "the key of that certificate")
    per_host: int = _option(count, "N", "2", "requests at once to one host, over all jobs")
    max_proc: int | None = _option(count, "N", None, "jobs that run at once; by default 4 per CPU")
    setting: list[tuple[str, str]] = _option(
        setting, "NAME=VALUE", None, "a Scrapy setting for all jobs", repeat=True
    )
    max_queued_jobs: int = _option(count, "N", "1000", "unfinished jobs per client")
    max_running_jobs: int = _option(count, "N", "16", "running jobs per client")
    max_pages: int = _option(count, "N", "1000000", "pages that one job may fetch")
    max_run_time: float = _option(duration, "TIME", "24h", "how long one job may run")
    max_disk: int = _option(size, "SIZE", "10GB", "disk space per client")
    max_streams: int = _option(count, "N", "32", "open event streams per client")
    max_request_size: int = _option(size, "SIZE", "128MB", "size of a job, list or egg as sent")
    max_clients: int = _option(count, "N", "100000", "registered clients")
    max_registrations: int = _option(count, "N", "300", "new clients per hour from one address")

    @classmethod
    def specs(cls) -> dict[str, Spec]:
        return {each.name: each.metadata["spec"] for each in fields(cls)}

    @classmethod
    def parse(cls, given: dict[str, Any], in_file: dict[str, str]) -> Self:
        """From the command line, else from the config file, else the default."""
        values: dict[str, Any] = {}
        for name, spec in cls.specs().items():
            key = spec.key or name
            text = in_file.get(key) or spec.default
            source = flag(name) if given.get(name) else f"{key} in the config file"
            try:
                if spec.repeat:
                    separator = r"\n" if name == "setting" else r"[\s,]+"
                    texts = given.get(name) or filter(None, re.split(separator, text or ""))
                    values[name] = [spec.parse(each) for each in texts]
                else:
                    text = given.get(name) or text
                    values[name] = spec.parse(text) if text else None
            except ValueError as error:
                raise BadInput(f"{source}: {error}", name) from None
        return cls(**values)


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")
