"""`spidersvc serve`."""

import argparse
from functools import partial
from pathlib import Path

from spidersvc.protocol.errors import BadInput, ExitCode
from spidersvc.server.options import Options, flag, read_file, repeats

EXAMPLES = """\
examples:
  spidersvc serve
  spidersvc serve --allow-network 10.0.0.0/8 --keep 1d
  spidersvc serve --config /etc/spidersvc/scrapyd.conf

The admin's password and the invite code come from SPIDERSVC_ADMIN_PASSWORD and
SPIDERSVC_INVITE_CODE, or else are made at the first start and kept in the data folder."""


def configure(command: str, parser: argparse.ArgumentParser) -> None:
    parser.epilog = EXAMPLES
    parser.add_argument("--config", metavar="FILE", type=Path, help="read options from this file")
    quotas = parser.add_argument_group("quotas")
    for name, spec in Options.model_fields.items():
        group = quotas if name.startswith("max_") and name != "max_proc" else parser
        note = (
            "; may be repeated" if repeats(name) else f" ({spec.default})" if spec.default else ""
        )
        group.add_argument(
            flag(name),
            metavar=spec.title,
            action="append" if repeats(name) else "store",
            help=f"{spec.description}{note}",
        )


def run(command: str, given: argparse.Namespace) -> int:
    from spidersvc.execution.local import LocalExecutor
    from spidersvc.server.main import serve

    if given.cluster == "":
        raise BadInput("--cluster: give the scheduler's address, like tcp://127.0.0.1:8786")
    options = Options.parse(vars(given), read_file(given.config) if given.config else {})
    if options.setting:
        from spidersvc.execution.run import project_settings
        from spidersvc.job.checks import check_settings

        check_settings(project_settings(dict(options.setting)))
    if not options.cluster:
        if options.tls_ca_file or options.tls_cert or options.tls_key:
            raise BadInput("the TLS options are for --cluster; for HTTPS, put a proxy in front")
        serve(
            options, partial(LocalExecutor, browser_path=dict(options.setting).get("BROWSER_PATH"))
        )
        return ExitCode.DONE
    try:
        from spidersvc.cluster.executor import ClusterExecutor
        from spidersvc.cluster.security import checked_address, security_for
    except ModuleNotFoundError as error:
        raise BadInput(
            f"--cluster needs the package {error.name}: pip install '.[cluster]'"
        ) from None
    address = checked_address(options.cluster)
    files = options.tls_ca_file, options.tls_cert, options.tls_key
    serve(options, partial(ClusterExecutor, address, security_for("client", address, *files)))
    return ExitCode.DONE
