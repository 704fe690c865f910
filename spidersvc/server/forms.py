"""A request's parameters. Twisted's own parser would run on the reactor, and splits at `;`."""

import json
import logging
import math
from collections.abc import Iterator
from typing import Any, Self
from urllib.parse import unquote_to_bytes

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import Field, FormParser, parse_options_header

from spidersvc.protocol.errors import BadInput
from spidersvc.protocol.limits import MAX_URLS

MAX_VALUES = MAX_URLS + 10_000
MAX_NAMES = 100
MAX_NAME_LENGTH = 100

_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}

# It would write each damaged form that a client sends into the service's log.
logging.getLogger("python_multipart").setLevel(logging.CRITICAL)


def _url_encoded(data: bytes) -> Iterator[tuple[str, bytes]]:
    if data.count(b"&") > MAX_VALUES:
        raise BadInput(f"the form has more than {MAX_VALUES:,} values")
    for pair in filter(None, data.replace(b"+", b" ").split(b"&")):
        name, _, value = pair.partition(b"=")
        # Line by line, since a million URLs at once would take gigabytes.
        value = b"\n".join(map(unquote_to_bytes, value.split(b"%0A")))
        yield unquote_to_bytes(name[:MAX_NAME_LENGTH]).decode(errors="replace"), value


def _multipart(data: bytes, content_type: str) -> Iterator[tuple[str, bytes]]:
    parts: list[Any] = []  # None marks the closing boundary
    try:
        FormParser(
            "multipart/form-data",
            on_field=parts.append,
            on_file=parts.append,
            on_end=lambda: parts.append(None),
            boundary=parse_options_header(content_type)[1].get(b"boundary"),
            # Files stay in memory, so that no client's data is left outside the data folder.
            config={"MAX_FIELDS": MAX_VALUES, "MAX_MEMORY_FILE_SIZE": math.inf},
        ).write(data)
    except FormParserError as error:
        raise BadInput(f"the multipart form is damaged: {error!s:.200}") from None
    if not parts or parts.pop() is not None:
        raise BadInput("the multipart form is damaged: it ends too early")
    for part in parts:
        value = part.value if isinstance(part, Field) else part.file_object.getvalue()
        yield part.field_name.decode(errors="replace"), value or b""


def _json(data: bytes, arrays: set[str]) -> Iterator[tuple[str, bytes]]:
    try:
        fields = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"the body is not valid JSON: {error}") from None
    if not isinstance(fields, dict):
        raise BadInput("the body is not a JSON object")
    for name, given in fields.items():
        if isinstance(given, list):
            arrays.add(name)
        for value in given if isinstance(given, list) else [given]:
            if isinstance(value, str):
                yield name, value.encode(errors="surrogatepass")
            elif isinstance(value, int | float):
                yield name, json.dumps(value).encode()
            elif value is not None:
                raise BadInput(f"{name[:60]}: give text, a number or a list of them", name[:60])


class Form:
    def __init__(self) -> None:
        self._fields: dict[str, list[bytes]] = {}
        self._arrays: set[str] = set()

    @classmethod
    def parse(cls, query: bytes, body: bytes = b"", content_type: str = "") -> Self:
        form, kind = cls(), content_type.partition(";")[0].strip().lower()
        if body and kind == "application/json":
            fields = _json(body, form._arrays)
        elif body and kind == "multipart/form-data":
            fields = _multipart(body, content_type)
        else:
            fields = _url_encoded(body)
        for source in (_url_encoded(query), fields):
            for name, value in source:
                form._fields.setdefault(name[:MAX_NAME_LENGTH], []).append(value)
                if len(form._fields) > MAX_NAMES:
                    raise BadInput(f"the form has more than {MAX_NAMES} parameters")
        return form

    @property
    def names(self) -> list[str]:
        return list(self._fields)

    def texts(self, name: str) -> list[str]:
        try:
            return [value.decode() for value in self._fields.get(name, [])]
        except UnicodeDecodeError:
            raise BadInput(f"{name[:60]}: it is not UTF-8 text", name[:60]) from None

    def value(self, name: str) -> str | list[str]:
        """A JSON array of one stays a list, since a plain text may later be split at spaces."""
        texts = self.texts(name)
        return texts[0] if len(texts) == 1 and name not in self._arrays else texts

    def is_blank(self, name: str) -> bool:
        """Whether it is given, but as no more than white space or an empty array."""
        is_given = name in self._fields or name in self._arrays
        return is_given and not any(map(str.strip, self.texts(name)))

    def take(self, name: str) -> list[bytes]:
        """Its values, which leave the form."""
        self._arrays.discard(name)
        return self._fields.pop(name, [])

    def put(self, name: str, text: str) -> None:
        self.take(name)
        self._fields[name] = [text.encode()]

    def optional(self, name: str) -> str | None:
        return next(iter(self.texts(name)), None) or None

    def required(self, name: str) -> str:
        return self._present(name, self.optional(name))

    def file(self, name: str) -> bytes:
        return self._present(name, next(iter(self._fields.get(name, [])), None))

    def flag(self, name: str, default: bool) -> bool:
        value = _BOOLEANS.get((self.optional(name) or str(default)).lower())
        if value is None:
            raise BadInput(f"{name}: give true or false", name)
        return value

    def number(self, name: str, default: int) -> int:
        return whole_number(self.optional(name) or str(default), name)

    @staticmethod
    def _present(name: str, value: Any) -> Any:
        if value is None:
            raise BadInput(f"'{name}' parameter is required", name)
        return value


def whole_number(text: str, name: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) <= 18):
        raise BadInput(f"{name}: give a whole number that is not negative", name)
    return int(text)
