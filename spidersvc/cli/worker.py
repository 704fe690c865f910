"""`spidersvc worker`."""

import argparse
import os
from pathlib import Path

from spidersvc.protocol.errors import BadInput, ExitCode
from spidersvc.server.options import Options, flag, folder, port

EXAMPLES = """\
examples:
  spidersvc worker tcp://127.0.0.1:8786
  spidersvc worker tls://10.0.0.1:8786 --tls-ca-file ca.pem --tls-cert w.pem --tls-key w.key

The service must be able to connect to the worker. Beyond loopback, TLS is required."""


def configure(command: str, parser: argparse.ArgumentParser) -> None:
    parser.epilog = EXAMPLES
    add = parser.add_argument
    add("address", metavar="ADDRESS", help="of the Dask scheduler")
    add("--slots", metavar="N", type=int, help="parts that run at once; by default 4 per CPU")
    add("--work-dir", metavar="DIR", type=folder, help="for running parts; by default your cache")
    add("--host", metavar="IP", help="where to listen; by default where the scheduler is reached")
    add("--port", type=port, default=0, help="where to listen; by default a free one")
    for name, spec in Options.model_fields.items():
        if name.startswith("tls_"):
            add(flag(name), metavar=spec.title, type=folder, help=spec.description)


def run(command: str, given: argparse.Namespace) -> int:
    import asyncio
    import logging

    import platformdirs

    from spidersvc.execution.local import JOBS_PER_CPU

    try:
        from spidersvc.cluster.security import checked_address, is_safe, security_for
        from spidersvc.cluster.worker.node import work
        from spidersvc.cluster.worker.storage import own_folder
    except ModuleNotFoundError as error:
        raise BadInput(
            f"a worker needs the package {error.name}: pip install '.[cluster]'"
        ) from None

    address = checked_address(given.address)
    security = security_for("worker", address, given.tls_ca_file, given.tls_cert, given.tls_key)
    host = f"[{given.host}]" if ":" in (given.host or "") else given.host
    if host and address.startswith("tcp://") and not is_safe(f"tcp://{host}:1"):
        raise BadInput(f"--host {given.host} is beyond loopback, where Dask needs TLS")
    if given.slots is not None and given.slots < 1:
        raise BadInput("--slots: give a whole number above 0")
    slots = given.slots or JOBS_PER_CPU * (os.cpu_count() or 1)

    os.umask(0o077)
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("spidersvc").setLevel(logging.INFO)
    logging.getLogger("distributed").setLevel(logging.WARNING)
    with own_folder(given.work_dir or Path(platformdirs.user_cache_dir("spidersvc"))) as own:
        asyncio.run(work(address, security, slots, own, given.host, given.port))
    return ExitCode.DONE
