import itertools

import pytest

from tests.support.commands import Result, run


@pytest.fixture
def command(tmp_path):
    """Run a `spidersvc` command that writes a result folder."""
    numbers = itertools.count()

    def start(*words, **options):
        out = tmp_path / f"results{next(numbers)}"
        return Result(run("spidersvc", *words, "--out", out, **options), out)

    return start
