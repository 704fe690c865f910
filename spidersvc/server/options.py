"""The operator's options. Each is an option of `spidersvc serve` and a key of its config file."""

import configparser
import ipaddress
import re
from pathlib import Path
from typing import Annotated, Any, Self, get_origin

from ada_url import check_url
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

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


Count = Annotated[int, BeforeValidator(count)]
Duration = Annotated[float, BeforeValidator(duration)]
Size = Annotated[int, BeforeValidator(size)]
Port = Annotated[int, BeforeValidator(port)]
Location = Annotated[Path, BeforeValidator(folder)]
Network = Annotated[str, BeforeValidator(network)]
HostName = Annotated[str, BeforeValidator(host_name)]
Proxy = Annotated[str, BeforeValidator(proxy)]
Setting = Annotated[tuple[str, str], BeforeValidator(setting)]


def _option(metavar: str, default: Any, help: str, key: str | None = None) -> Any:
    """The default is written as an operator would. `key` is scrapyd's name in the config file."""
    return Field(default, title=metavar, description=help, alias=key)


class Options(BaseModel):
    model_config = ConfigDict(frozen=True, validate_default=True)

    bind: str = _option("ADDRESS", "127.0.0.1", "where to listen", key="bind_address")
    port: Port = _option("PORT", "6800", "0 picks a free one", key="http_port")
    data_dir: Location | None = _option(
        "DIR", None, "where all state is kept; by default in your user's data folder"
    )
    keep: Duration = _option("TIME", "3h", "how long results wait for their client")
    keep_series: Duration = _option("TIME", "400d", "how long a series keeps each run")
    min_interval: Duration = _option("TIME", "1h", "the shortest time between a series' runs")
    allow_network: list[Network] = _option(
        "CIDR", [], "private addresses that jobs and webhooks may reach"
    )
    host_name: list[HostName] = _option("NAME", [], "a name under which others reach the service")
    proxy: Proxy | None = _option("URL", None, "proxy for all jobs")
    cluster: str | None = _option("ADDRESS", None, "run jobs on this Dask scheduler")
    tls_ca_file: Location | None = _option("FILE", None, "certificate of the cluster's CA")
    tls_cert: Location | None = _option("FILE", None, "our certificate in the cluster")
    tls_key: Location | None = _option("FILE", None, "the key of that certificate")
    per_host: Count = _option("N", "2", "requests at once to one host, over all jobs")
    max_proc: Count | None = _option("N", None, "jobs that run at once; by default 4 per CPU")
    setting: list[Setting] = _option("NAME=VALUE", [], "a Scrapy setting for all jobs")
    max_queued_jobs: Count = _option("N", "1000", "unfinished jobs per client")
    max_running_jobs: Count = _option("N", "16", "running jobs per client")
    max_pages: Count = _option("N", "1000000", "pages that one job may fetch")
    max_run_time: Duration = _option("TIME", "24h", "how long one job may run")
    max_disk: Size = _option("SIZE", "10GB", "disk space per client")
    max_series: Count = _option("N", "100", "series per client")
    max_streams: Count = _option("N", "32", "open event streams per client")
    max_request_size: Size = _option("SIZE", "128MB", "size of a job, list or egg as sent")
    max_clients: Count = _option("N", "100000", "registered clients")
    max_registrations: Count = _option("N", "300", "new clients per hour from one address")

    @classmethod
    def parse(cls, given: dict[str, Any], in_file: dict[str, str]) -> Self:
        """From the command line, else from the config file, else the default."""
        values: dict[str, Any] = {}
        for key, name in KEYS.items():
            if given.get(name):
                values[key] = given[name]
            elif text := in_file.get(key):
                entries = re.split(r"\n" if name == "setting" else r"[\s,]+", text)
                values[key] = list(filter(None, entries)) if repeats(name) else text
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            first = error.errors()[0]
            name = KEYS[key := str(first["loc"][0])]
            source = flag(name) if given.get(name) else f"{key} in the config file"
            cause = first["msg"].removeprefix("Value error, ")
            raise BadInput(f"{source}: {cause}", name) from None


# The option that each key of the config file sets.
KEYS = {field.alias or name: name for name, field in Options.model_fields.items()}


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def repeats(name: str) -> bool:
    return get_origin(Options.model_fields[name].annotation) is list


def read_file(path: Path) -> dict[str, str]:
    """A key that would have no effect is refused."""
    parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=["#"])
    try:
        parser.read_string(path.read_text(encoding="utf-8-sig"), source=path.name)
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None
    except (configparser.Error, UnicodeError) as error:
        raise BadInput(f"cannot read {path}: {' '.join(str(error).split())}") from None
    if parser.sections() != ["scrapyd"]:
        raise BadInput(f"{path} must have one section, [scrapyd]")
    for key in parser["scrapyd"]:
        if key not in KEYS:
            raise BadInput(f"{path} has the unknown key {key}; the keys are {', '.join(KEYS)}")
    return dict(parser["scrapyd"])
