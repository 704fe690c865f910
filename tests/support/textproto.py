"""Reads the robots.txt test set, which is in Protocol Buffers' text format."""

import codecs
import re

_TOKEN = re.compile(rb'#.*|(\w+)\s*:\s*((?:"(?:[^"\\]|\\.)*"\s*)+|\w+)?')
_STRING = re.compile(rb'"((?:[^"\\]|\\.)*)"')


def robots_cases(path):
    """Yield one dict per expectation, with its robots.txt and all values as bytes."""
    cases, robots = [], b""
    for name, value in _TOKEN.findall(path.read_bytes()):
        if value.startswith(b'"'):
            value = codecs.escape_decode(b"".join(_STRING.findall(value)))[0]
        if name == b"robotstxt":
            robots = value
        elif name == b"testurl":
            cases.append({"robots": robots, "testurl": value})
        elif name in (b"useragent", b"expected_outcome", b"test_type"):
            cases[-1][name.decode()] = value
    return cases
