import pytest
import requests
from hypothesis import given
from hypothesis import strategies as st

from spidersvc.protocol.errors import BadInput
from spidersvc.server.forms import MAX_VALUES, Form

TEXTS = st.text() | st.text("\r\n%0A&=+;- ")


def parse(**body):
    sent = requests.Request("POST", "http://localhost/", **body).prepare()
    data = sent.body.encode() if isinstance(sent.body, str) else sent.body
    return Form.parse(b"", data, sent.headers["Content-Type"])


@given(st.lists(TEXTS, min_size=1))
def test_values_come_out_as_they_went_in(texts):
    parts = [("keyword", (None, text)) for text in texts]
    for body in ({"data": {"keyword": texts}}, {"json": {"keyword": texts}}, {"files": parts}):
        assert parse(**body).texts("keyword") == texts


@given(st.lists(st.sampled_from([b"\r", b"\n", b"--", b"\0", b"\x85", b"\xff", b"\x0c", b"a"])))
def test_an_uploaded_file_is_unchanged(pieces):
    assert parse(files={"egg": b"".join(pieces)}).file("egg") == b"".join(pieces)


@pytest.mark.parametrize(
    "body",
    [b"a=1&" * (MAX_VALUES + 1), b"&".join(b"%d=1" % name for name in range(101))],
    ids=["values", "names"],
)
def test_an_endless_form_is_refused(body):
    with pytest.raises(BadInput, match="more than"):
        Form.parse(b"", body)


PART = b'--x\r\nContent-Disposition: form-data; name="urls"\r\n\r\na.example\r\n'


@pytest.mark.parametrize(
    ("body", "parameters"),
    [
        (PART, "; boundary=x"),
        (PART + b"--x\r\n", "; boundary=x"),
        (PART + b"--x--", "; boundary=y"),
        (PART + b"--x--", ""),
        (b"--x\r\n\r\nnameless\r\n--x--", "; boundary=x"),
    ],
)
def test_a_damaged_multipart_form_is_refused_not_read_in_part(body, parameters):
    assert Form.parse(b"", PART + b"--x--", 'multipart/form-data; boundary="x"').names == ["urls"]
    with pytest.raises(BadInput, match="damaged"):
        Form.parse(b"", body, f"multipart/form-data{parameters}")


def test_a_large_file_is_read_whole():
    assert parse(files={"egg": b"\r\n-" * 1_000_000}).file("egg") == b"\r\n-" * 1_000_000
