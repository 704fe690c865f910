"""What `look_in=all` searches in the address of a picture or another file that a page shows."""

import re
from collections.abc import Iterable
from urllib.parse import unquote, unquote_plus, urlsplit

from spidersvc.content.urls import IMAGE

# The `where` of a host, a folder or a parameter. Many files share it, so a page counts it once.
FILE_ADDRESS = "file address"
# The size in the name of a scaled copy: logo-300x200.png, logo@2x.png.
_SIZE = re.compile(r"(?:[-_]\d+x\d+|[-_]\d+w|@\dx)?\.\w+$")


def address_labels(
    sources: Iterable[str], page_url: str, where: str = "image file name"
) -> list[tuple[str, str]]:
    """Each `where` and text: the names of the files, and the other parts of their addresses.

    The site's own host and those below it are left out, or its name would match on every page.
    """
    host = re.escape((urlsplit(page_url).hostname or "").removeprefix("www."))
    # A host without a dot, as on an intranet, cannot be told from a folder but by its place.
    start = r"(?<![\w.-])" if "." in host else "(?<=//)"
    own = re.compile(rf"{start}(?:[\w-]+\.)*{host}(?![\w.-])", re.IGNORECASE)
    names: dict[str, str] = {}
    parts: list[str] = []
    for source in (each for each in sources if not each.startswith(("data:", "blob:"))):
        path, _, query = source.partition("#")[0].partition("?")
        parameters = query.split("&")
        # An image service has the file in its query: /image?url=%2Flogo.png&w=640
        if named := next((each for each in parameters if IMAGE.search(unquote(each))), None):
            parameters.remove(named)
            path += "/" + named.split("=", 1)[-1]
        *folders, name = own.sub("", unquote(path)).split("/")
        names.setdefault(_SIZE.sub("", name), name)
        parts += (f"/{folder}/" for folder in folders)
        parts += (own.sub("", unquote_plus(each)) for each in parameters)
    return [(where, name) for name in names.values()] + [
        (FILE_ADDRESS, part) for part in dict.fromkeys(parts) if part.strip("/")
    ]
