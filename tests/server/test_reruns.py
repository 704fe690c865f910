"""Retry, recount, and the secrets that jobs are given. The cluster's tests run these too."""

import pytest

from tests.support import reruns
from tests.support.service import Service


@pytest.mark.parametrize("check", reruns.CHECKS)
def test_on_one_machine(service, user, serve, check):
    check(service, user, serve)


def test_secrets_survive_a_restart_and_go_with_their_job(tmp_path, serve):
    with Service(tmp_path) as service:
        reruns.secrets_last_as_long_as_their_job(service, serve, [])
