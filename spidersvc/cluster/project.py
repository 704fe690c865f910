"""The installed project as an egg, so that workers run the service's code and not their own."""

import hashlib
import io
import zipfile
from collections.abc import Iterator
from importlib.resources import files
from importlib.resources.abc import Traversable


def _walk(folder: Traversable, name: str) -> Iterator[tuple[str, bytes]]:
    for item in sorted(folder.iterdir(), key=lambda item: item.name):
        if item.is_file():
            yield f"{name}/{item.name}", item.read_bytes()
        elif item.name != "__pycache__":
            yield from _walk(item, f"{name}/{item.name}")


def installed_egg() -> tuple[str, bytes]:
    """The egg's SHA-256 and its bytes. The same code always gives the same bytes."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as egg:
        for name, data in _walk(files("spidersvc"), "spidersvc"):
            egg.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return hashlib.sha256(content.getvalue()).hexdigest(), content.getvalue()
