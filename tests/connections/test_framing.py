import gzip
import zlib
from itertools import pairwise

import brotli
from hypothesis import given
from hypothesis import strategies as st

from spidersvc.connections.framing import Chunks
from spidersvc.connections.inflating import inflater_for

CUTS = st.lists(st.integers(0, 400))
ENCODERS = [
    (b"gzip", gzip.compress),
    (b"deflate", zlib.compress),
    (b"deflate", lambda data: zlib.compress(data, wbits=-15)),
    (b"br", brotli.compress),
]


def pieces(data, cuts):
    return [data[a:b] for a, b in pairwise(sorted({0, len(data), *cuts})) if data[a:b]]


@given(st.lists(st.binary(min_size=1, max_size=40)), CUTS)
def test_chunks_give_the_body_however_the_bytes_arrive(parts, cuts):
    wire = b"".join(b"%x\r\n%s\r\n" % (len(part), part) for part in parts) + b"0\r\nA: b\r\n\r\n"
    chunks, body = Chunks(), b""
    for piece in pieces(wire, cuts):
        assert not chunks.ended
        body += chunks.feed(piece)
    assert chunks.ended
    assert body == b"".join(parts)


@given(st.binary(min_size=1, max_size=300), CUTS, st.sampled_from(ENCODERS))
def test_a_compressed_body_is_whole_only_with_its_last_byte(body, cuts, encoder):
    name, compress = encoder
    inflater, made = inflater_for(name), b""
    for piece in pieces(compress(body), cuts):
        assert not inflater.whole
        made += inflater.feed(piece, 1000)
    assert inflater.whole
    assert made == body
