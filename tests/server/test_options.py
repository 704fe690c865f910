import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spidersvc.protocol.errors import BadInput
from spidersvc.server.eggs import in_order
from spidersvc.server.options import Options, flag, read_file
from tests.support.commands import ROOT


def test_the_command_line_wins_over_the_file(tmp_path):
    path = tmp_path / "scrapyd.conf"
    lines = [
        "[scrapyd]",
        "http_port = 7000  # ours",
        "keep = 90s",
        "allow_network = 10.0.0.0/8, 192.168.1.7",
        "setting =",
        "    USER_AGENT=Audit 100% polite",
        "    DOWNLOAD_TIMEOUT = 5",
    ]
    path.write_text("\r\n".join(lines), encoding="utf-8-sig")
    options = Options.parse({"keep": "30m"}, read_file(path))
    assert (options.port, options.keep, options.bind) == (7000, 1800, "127.0.0.1")
    assert options.allow_network == ["10.0.0.0/8", "192.168.1.7/32"]
    assert dict(options.setting) == {"USER_AGENT": "Audit 100% polite", "DOWNLOAD_TIMEOUT": "5"}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("keep", "soon"),
        ("keep", "0s"),
        ("port", "70000"),
        ("per_host", "0"),
        ("max_disk", "5"),
        ("allow_network", ["10.0.0.0/33"]),
        ("host_name", ["https://a.example"]),
        ("proxy", "socks5://ann:hunter2@a.example"),
        ("setting", ["USER_AGENT"]),
    ],
)
def test_a_bad_option_is_named(name, value):
    with pytest.raises(BadInput, match=f"^{flag(name)}: ") as refusal:
        Options.parse({name: value}, {})
    assert "hunter2" not in str(refusal.value)


def test_a_bad_value_in_the_file_is_named_by_its_key():
    with pytest.raises(BadInput, match=r"^http_port in the config file: give a number from 0 "):
        Options.parse({}, {"http_port": "http"})


@pytest.mark.parametrize(
    ("text", "cause"),
    [("[scrapyd]\nkep = 3h", "unknown key kep"), ("keep = 3h", "section"), ("[other]", "section")],
)
def test_a_bad_config_file_is_refused(tmp_path, text, cause):
    (tmp_path / "conf").write_text(text)
    with pytest.raises(BadInput, match=cause):
        read_file(tmp_path / "conf")


def test_the_docs_and_the_example_have_every_option_with_its_default():
    docs, example = (
        (ROOT / n).read_text() for n in ("docs/reference/service.md", "deploy/scrapyd.conf")
    )
    for name, spec in Options.model_fields.items():
        (row,) = re.findall(rf"^\| [^|]*`{flag(name)}`.*", docs, re.MULTILINE)
        (value,) = re.findall(rf"^(?:# )?{spec.alias or name} =(.*)", example, re.MULTILINE)
        if spec.default:
            assert f"`{spec.default}`" in row
            assert value.strip() == spec.default


@given(
    st.lists(st.tuples(st.integers(0, 120), st.integers(0, 120)), unique=True),
    st.sampled_from(["{}.{}.0", "r{}-main", "v{}.{}-3-gabc-main"]),
)
def test_versions_are_ordered_by_their_numbers(numbers, pattern):
    names = [pattern.format(*pair) for pair in sorted(numbers)]
    assert in_order(reversed(names)) == names
