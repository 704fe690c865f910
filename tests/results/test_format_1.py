"""Result folders that release 0.1.0 wrote."""

import tarfile

import openpyxl
import pytest

from spidersvc.cli.tables import print_results
from spidersvc.results.compare.changes import Comparison
from spidersvc.results.opening import read_summary
from spidersvc.results.workbook import write_workbook
from tests.results.folders import page, write
from tests.upgrade.web import FIXTURES


@pytest.mark.parametrize("spider", ["links", "search"])
def test_it_is_shown_gives_a_workbook_and_compares_with_a_warning(tmp_path, spider, capsys):
    with tarfile.open(FIXTURES / "finished.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    old = tmp_path / spider
    summary, names = read_summary(old), {path.name for path in old.iterdir()}
    print_results(old, summary)
    assert f"{summary['matches']} matches" in capsys.readouterr().out

    book = openpyxl.load_workbook(write_workbook(old))
    assert book["Pages"].max_row == summary["rows"] + 1
    assert book["Passages"]["A2"].value == "tea"
    assert {path.name for path in old.iterdir()} == names | {"results.xlsx"}

    write(tmp_path / "new", [page("/", {"tea": 1})], spider)
    assert "counted differently" in Comparison(old, tmp_path / "new").warnings[0]
