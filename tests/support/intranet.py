"""Pages for a Site that shows more to someone who is logged in."""

import gzip
import json
from urllib.parse import parse_qsl

from tests.support.site import Reply, links, redirect

PASSWORD = " hunter 2&é"
SESSION = "hunter0123456789"
FORM = """<form action=/search><input name=q></form>
<form method=post action=/login><input type=hidden name=csrf value=c1>
<input name=trap style="position:absolute;left:-999px"><input name=who>
<input type=password name=word><button>Log in</button></form>"""


def cookies_of(visit):
    return dict(p.split("=", 1) for p in visit.headers.get("cookie", "").split("; ") if p)


def state(value=SESSION, host="127.0.0.1", **more):
    cookie = {"name": "sid", "value": value, "domain": host, "httpOnly": True}
    return json.dumps({"cookies": [cookie], **more})


class Intranet:
    """Its home page differs only in "Log in" for "Log out". The session lasts `requests`."""

    def __init__(self, requests=1000, pages=3):
        self.requests, self.pages, self.tries = requests, pages, []

    def get(self, path):
        return Reply("", 404) if path == "/robots.txt" else self._answer

    def _answer(self, visit):
        if visit.path == "/login":
            return self._log_in(visit)
        self.requests -= (
            is_member := cookies_of(visit).get("sid") == SESSION and self.requests > 0
        )
        door = "<a href=/logout>Log out</a>" if is_member else "<a href=/login>Log in</a>"
        if visit.path == "/":
            return f"<nav>{door}</nav><h1>Home</h1>" + links(*(f"/p{n}" for n in range(self.pages)))
        if not visit.path.startswith("/p"):
            return Reply("", 404)
        more = f"<p>Members drink tea.<input type=hidden value={SESSION}>" if is_member else ""
        return f"<nav>{door}</nav><h1>Page {visit.path}</h1>{more}"

    def _log_in(self, visit):
        if visit.method == "GET":
            return Reply(FORM, headers={"Set-Cookie": "csrf=c1"})
        self.tries.append(sent := dict(parse_qsl(visit.body.decode())))
        if sent != {"csrf": cookies_of(visit).get("csrf"), "who": "ann", "word": PASSWORD}:
            return f"Wrong. {FORM}"
        return redirect("/", **{"Set-Cookie": f"sid={SESSION}; HttpOnly; Path=/"})


def written_in(folder):
    """All that the files hold, with kept pages unpacked."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return b"".join(
        gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        for path in files
    ).decode("latin-1")
