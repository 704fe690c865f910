import gzip
import zlib
from itertools import pairwise

import brotli
from hypothesis import given
from hypothesis import strategies as st
from scrapy.utils._compression import zstd

from spidersvc.connections.transport.inflating import Inflater

ENCODERS = [
    (b"gzip", gzip.compress),
    (b"deflate", zlib.compress),
    (b"deflate", lambda data: zlib.compress(data, wbits=-15)),
    (b"br", brotli.compress),
    (b"zstd", zstd.compress),
]


@given(
    st.binary(min_size=1, max_size=300),
    st.lists(st.integers(0, 400)),
    st.lists(st.sampled_from(ENCODERS), min_size=1, max_size=3),
)
def test_a_compressed_body_is_whole_only_with_its_last_byte(body, cuts, encoders):
    wire = body
    for _, compress in encoders:
        wire = compress(wire)
    inflater, made = Inflater(b", ".join(name for name, _ in encoders), is_text=False), b""
    for start, end in pairwise(sorted({0, len(wire), *(cut for cut in cuts if cut < len(wire))})):
        assert not inflater.whole
        made += inflater.feed(wire[start:end], 1000)
    assert inflater.whole
    assert made == body
