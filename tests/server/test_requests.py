"""What the service refuses before any job exists."""

import http.client
import io
import json

import openpyxl
import pytest

from spidersvc.server.api.pages import POLICY
from spidersvc.server.api.web_form import with_fields
from tests.support.commands import ROOT, wait_for
from tests.support.service import Service

# A job that is accepted, but makes no request.
GOOD = {"urls": "ftp://x/", "keyword": "tea"}


@pytest.mark.parametrize(
    ("fields", "code", "argument"),
    [
        ({"urls": ""}, 400, "urls"),
        ({"match": "regex", "keyword": "(tea"}, 400, "keyword"),
        ({"keywrd": "tea"}, 400, "keywrd"),
        ({"name": "overwritten"}, 400, "name"),
        ({"_job": "x"}, 400, "_job"),
        ({"CONCURRENT_REQUESTS_PER_DOMAIN": "50"}, 400, "CONCURRENT_REQUESTS_PER_DOMAIN"),
        ({"keyword": b"caf\xe9"}, 400, "keyword"),
        ({"spider": "links", "depth": "-1"}, 400, "depth"),
        ({"urls_file": "list.txt"}, 400, "urls_file"),
        ({"keywords_file": "list.txt"}, 400, "keywords_file"),
        ({"out": "elsewhere"}, 400, "out"),
        ({"proxy": "http://127.0.0.1:1"}, 400, "proxy"),
        ({"jobid": "a/b"}, 400, "jobid"),
        ({"jobid": ".."}, 400, "jobid"),
        ({"jobid": "a\0"}, 400, "jobid"),
        ({"webhook": "file:///x"}, 400, "webhook"),
        ({"setting": "LOG_FILE=x"}, 403, "setting"),
        ({"setting": ["", "LOG_FILE=x"]}, 403, "setting"),
        ({"priority": "9"}, 403, "priority"),
        ({"_version": "1"}, 403, "_version"),
        ({"project": "other"}, 404, "project"),
        ({"spider": "other"}, 404, "spider"),
        ({"spider": ""}, 400, "spider"),
    ],
)
def test_a_bad_job_is_refused_and_leaves_nothing(service, user, fields, code, argument):
    reply = user.try_schedule(**{**GOOD, "urls": f"ftp://x/{user.id}", **fields})
    assert (reply.status_code, reply.json()["argument"]) == (code, argument), reply.text
    assert reply.json()["status"] == "error"
    assert user.ok("GET", "daemonstatus.json")["pending"] == 0
    assert not service.files_with(f"/{user.id}")


@pytest.mark.parametrize(
    ("content_type", "body"),
    [
        ("application/json", b"{"),
        ("application/json", b"[]"),
        ("application/json", b"[" * 100_000),
        ("application/json", b'{"spider": "search", "urls": {"a": 1}}'),
        ("application/json", b'{"spider": "search", "urls": "a", "keyword": "\\ud800"}'),
        ("multipart/form-data", b"no boundary"),
        ("multipart/form-data; boundary=x", b"--x\r\n\r\ncut short"),
    ],
    ids=range(7),
)
def test_a_damaged_body_is_refused(user, content_type, body):
    reply = user.post("schedule.json", data=body, headers={"Content-Type": content_type})
    assert reply.status_code == 400, reply.text


def test_every_kind_of_form_gives_the_same_arguments(user):
    keywords = ["a;b & c+d", "grüner Tee", "nul\0byte"]
    fields = {"spider": "search", "urls": GOOD["urls"], "keyword": "\r\n".join(keywords)}
    replies = [
        user.post("schedule.json", data=fields),
        user.post("schedule.json", data={**fields, "keyword": keywords, "select": ""}),
        user.post("schedule.json", json={**fields, "keyword": keywords, "select": None}),
        user.post("schedule.json", files={name: (None, value) for name, value in fields.items()}),
    ]
    for reply in replies:
        said = user.ok("GET", "arguments.json", job=reply.json()["jobid"])
        assert said["arguments"] == {"urls": [GOOD["urls"]], "keyword": keywords}
    spaced = ["ftp://x/annual report.pdf"]
    job = user.post("schedule.json", json={**fields, "urls": spaced}).json()["jobid"]
    assert user.ok("GET", "arguments.json", job=job)["arguments"]["urls"] == spaced
    # As `curl -d` sends it. Twisted would cut it at the semicolon.
    job = user.post("schedule.json", data="spider=search&urls=ftp://x&keyword=a;b").json()["jobid"]
    assert user.status(job)["args"]["keyword"] == "a;b"


@pytest.mark.parametrize(
    "path",
    ["jobs", "logs/", "items/", "web/..%2Fstore.py", "web/..%2F..%2Fsettings.py", "status.json/x"],
)
def test_all_else_is_denied_even_to_the_admin(service, path):
    reply = service.admin.get(path)
    assert (reply.status_code, reply.json()["status"]) == (404, "error")


def test_a_wrong_method_is_named(user):
    reply = user.get("schedule.json")
    assert (reply.status_code, reply.headers["Allow"]) == (405, "POST")


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "rebound.example"},
        {"Host": "127.0.0.1.rebound.example", "Origin": "http://127.0.0.1.rebound.example"},
    ],
)
def test_other_web_sites_cannot_call(user, headers):
    for method, path in [("POST", "register.json"), ("GET", "events"), ("OPTIONS", "status.json")]:
        reply = user.request(method, path, headers=headers)
        assert reply.status_code == 403
        assert not any(name.lower().startswith("access-control") for name in reply.headers)


def test_our_own_page_can_call(service, user):
    for host in (f"127.0.0.1:{service.port}", f"localhost:{service.port}", "[::1]:80"):
        reply = user.get("listjobs.json", headers={"Host": host, "Origin": f"http://{host}"})
        assert reply.ok
        assert "Access-Control-Allow-Origin" not in reply.headers


def test_the_pages_files_need_no_credentials(service):
    visitor = service.user()
    home = visitor.get("", headers={"Sec-Fetch-Site": "cross-site"})
    assert home.text == with_fields((ROOT / "spidersvc/server/web/index.html").read_text("utf-8"))
    assert home.headers["Content-Security-Policy"] == POLICY
    assert visitor.get("", headers={"If-None-Match": home.headers["ETag"]}).status_code == 304
    for prefix, folder in (("web", "server/web"), ("assets", "results/assets")):
        script = next((ROOT / "spidersvc" / folder).glob("*.js"))
        reply = visitor.get(f"{prefix}/{script.name}")
        assert reply.content == script.read_bytes()
        assert reply.headers["Content-Type"].startswith("text/javascript")


def test_dropped_lists_are_read(service, user):
    def read(kind, name, data):
        return user.post("readlist.json", params={"kind": kind, "name": name}, data=data)

    urls = ["https://a.example/", "https://b.example/ü"]
    table = "Page;URL\r\n" + "".join(f"Home;{url}\r\n" for url in urls)
    assert read("urls", "a.csv", table.encode("utf-16")).json()["items"] == urls
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for keyword in ("green tea", "C++"):
        book.active.append([keyword])
    book.save(saved)
    assert read("keywords", "a.xlsx", saved.getvalue()).json()["items"] == ["green tea", "C++"]
    damaged = read("keywords", "a.xlsx", saved.getvalue()[:500])
    assert (damaged.status_code, damaged.json()["argument"]) == (400, "keyword")
    wait_for(lambda: not list((service.data / "tmp").iterdir()))


def test_large_requests_are_refused_before_they_are_in(tmp_path):
    with Service(tmp_path, "--max-request-size", "1MB") as service:
        user = service.register()

        def announce(length, **headers):
            connection = http.client.HTTPConnection("127.0.0.1", service.port, timeout=30)
            connection.request(
                "POST", "/schedule.json", None, {"Content-Length": length, **headers}
            )
            return connection

        login = {"Authorization": user.get("session.json").request.headers["Authorization"]}
        assert announce(100_000).getresponse().status == 401
        reply = announce(10**12, **login).getresponse()
        assert reply.status == 413
        assert "1 MB" in json.load(reply)["message"]
        assert user.post("schedule.json", data=iter([b"x" * 65536] * 20)).status_code == 413
        assert user.post("cancel.json", data=b"x" * 100_000).status_code == 413

        stalled = [announce(900_000, **login) for _ in range(16)]
        wait_for(lambda: len(list((service.data / "tmp").iterdir())) == 16)
        assert announce(900_000, **login).getresponse().status == 429
        for connection in stalled:
            connection.close()
        wait_for(lambda: not list((service.data / "tmp").iterdir()))
        assert user.try_schedule(**GOOD, select=" " * 200_000).ok
