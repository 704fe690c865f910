from base64 import b64encode

from tests.support.proxy import ProxyPages, self_signed
from tests.support.site import Reply, links, redirect


def basic(text):
    return f"Basic {b64encode(text.encode()).decode()}"


def everything_written(result):
    files = b"".join(path.read_bytes() for path in result.out.iterdir()).decode("latin-1")
    return files + result.process.stdout + result.process.stderr


def test_http_and_https_go_through_the_proxy_and_its_password_nowhere(serve, crawl, tmp_path):
    context, certificate = self_signed(tmp_path, "secure.test")
    secure = serve({"*": "tea tea"}, tls=context)
    pages = ProxyPages(
        {"http://plain.test/": "tea"}, {"secure.test:443": secure.port}, basic("me:hunter2@")
    )
    proxy = serve(pages)
    urls = ["http://plain.test/", "secure.test/a", "secure.test/b", "https://other.test/"]

    def through(password):
        return crawl(
            "search",
            "-LDEBUG",
            urls=urls,
            keyword="tea",
            proxy=f"http://me:{password}@127.0.0.1:{proxy.port}",
            env={"SSL_CERT_FILE": certificate},
        )

    result = through("hunter2%40")
    assert [row["count"] for row in result.rows] == [1, 2, 2, None]
    assert not any("proxy-authorization" in visit.headers for visit in secure.log.visits)
    assert "hunter2" not in everything_written(result)

    result = through("hunter3")
    assert all("407" in row["detail"] for row in result.rows)
    assert "hunter3" not in everything_written(result)


def test_the_environment_names_the_proxy_and_the_hosts_that_go_without(serve, crawl):
    direct = [serve({"/": "tea"}, host=host) for host in ("127.0.0.2", "127.0.1.7")]
    relayed = serve({"/": "tea"}, host="127.0.0.3")
    proxy = serve(ProxyPages({relayed.url(): "tea tea"}))
    env = {"HTTP_PROXY": proxy.origin, "no_proxy": "example.test, 127.0.0.2,127.0.1.0/24"}
    result = crawl("search", urls=[s.url() for s in (*direct, relayed)], keyword="tea", env=env)
    assert [row["count"] for row in result.rows] == [1, 1, 2]
    assert not relayed.log.visits


def test_credentials_in_a_url_open_that_site_only_and_are_written_nowhere(serve, crawl):
    def private(page):
        allowed = basic("me:hunter2")
        return lambda v: page if v.headers.get("authorization") == allowed else Reply("", 401)

    other = serve({"/": "tea"}, host="127.0.0.2")
    site = serve(
        {
            "/": private(links("/a", "/away", "http://me:hunter2@[bad]/")),
            "/a": private("tea"),
            "/away": private(redirect(other.url())),
        }
    )
    listed = [site.url().replace("//", "//me:hunter2@"), "http://me:hunter2@[worse]/"]
    result = crawl("links", "-LDEBUG", urls=listed, keyword="tea", scope="any")
    assert result.by_path(site, "count")["/a"] == result.by_path(other, "count")["/"] == 1
    assert "hunter2" not in everything_written(result)

    result = crawl("search", "-LDEBUG", urls=listed[0] + "away", keyword="tea")
    assert (result.rows[0]["url"], result.rows[0]["count"]) == (site.url("/away"), 1)
    assert "hunter2" not in everything_written(result)
    assert not any("authorization" in visit.headers for visit in other.log.visits)
