"""The options of commands that make a new job from one that is on a service."""

import argparse

from spidersvc.protocol.errors import BadInput


def add_service_options(parser: argparse.ArgumentParser, server_help: str) -> None:
    group = parser.add_argument_group("on a service")
    group.add_argument("--server", metavar="URL", help=server_help)
    group.add_argument("--detach", action="store_true", help="only submit it")
    group.add_argument("--keep", action="store_true", help="leave the new job there")


def refuse_service_options(options: argparse.Namespace) -> None:
    """For a job that runs here."""
    if options.detach or options.keep:
        raise BadInput("--detach and --keep need --server")
