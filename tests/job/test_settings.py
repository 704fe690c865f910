"""No Scrapy setting is silently ignored."""

import json
import re

import pytest
from scrapy.settings import default_settings

from spidersvc.job.foreign_settings import REFUSED
from spidersvc.spiders.components import COMPONENTS
from tests.support.commands import ROOT
from tests.support.site import Reply, links

# Read by Scrapy's parts that our jobs use, or that users add themselves.
STOCK = re.compile(
    r"(ADDONS|ASYNCIO|AUTOTHROTTLE|AWS|BOT|CLOSESPIDER|COMMANDS|CONCURRENT_ITEMS|CRAWLSPIDER"
    r"|DEFAULT_DROPITEM|DEFAULT_ITEM|DOWNLOADER_MIDDLEWARES|EDITOR|EXTENSIONS|FEED|FILES|FORCE|FTP"
    r"|GCS|HTTPAUTH|HTTPCACHE|IMAGES|ITEM_PIPELINES|LOG_|MAIL|MEMUSAGE|NEWSPIDER|PERIODIC|REACTOR"
    r"|REMOTE_CONTROL|REQUEST_FINGERPRINTER|SCRAPER|SPIDER|STATS|TELNETCONSOLE|TEMPLATES"
    r"|TWISTED_REACTOR_ENABLED|WARN_ON)"
)
STOCK_HANDLER = "scrapy.core.downloader.handlers.http11.HTTP11DownloadHandler"


def test_each_setting_is_used_or_refused():
    source = "".join(path.read_text() for path in (ROOT / "spidersvc").rglob("*.py"))
    names = {name for name in vars(default_settings) if name.isupper()} - {*REFUSED, *COMPONENTS}
    assert [name for name in names if not STOCK.match(name) and f'"{name}"' not in source] == []


@pytest.mark.parametrize(
    ("name", "value", "advice"),
    [
        ("DEPTH_LIMIT", 2, "depth argument"),
        ("JOBDIR", "job", "out argument"),
        ("URLLENGTH_LIMIT", 100, "exclude"),
        ("REFERER_ENABLED", True, "middleware"),
        ("SCHEDULER", "scrapy.core.scheduler.Scheduler", "middleware"),
        ("DOWNLOAD_HANDLERS", json.dumps({"https": STOCK_HANDLER}), "address guard"),
    ],
)
def test_a_setting_that_cannot_hold_is_refused(serve, crawl, name, value, advice):
    site = serve({})
    result = crawl("links", urls=site.url(), settings={name: value})
    (line,) = result.process.stderr.splitlines()
    assert result.code == 2
    assert name in line and advice in line
    assert not site.log.connections and not result.out.exists()


def test_compression_and_a_middlewares_cookies(serve, crawl):
    site = serve({"/": "tea"})
    settings = {
        "COMPRESSION_ENABLED": False,
        "REFERER_ENABLED": False,
        "DEPTH_LIMIT": 0,
        "DOWNLOADER_MIDDLEWARES": json.dumps({"tests.support.components.AddCookie": 500}),
    }
    crawl("links", urls=site.url(), settings=settings, env={"PYTHONPATH": ROOT})
    assert site.log.visits[-1].headers["cookie"] == "team=audit"
    assert "accept-encoding" not in site.log.visits[-1].headers


def test_the_cache_keeps_no_secret_and_no_page_that_was_only_checked(serve, crawl, tmp_path):
    other = serve(
        {"/": Reply("tea " * 9000, headers={"Set-Cookie": "id=hunter3"})}, host="127.0.0.2"
    )
    site = serve({"/": links(other.url())})
    cache = {"HTTPCACHE_ENABLED": True, "HTTPCACHE_DIR": tmp_path / "cache"}
    secret = {"DEFAULT_REQUEST_HEADERS": json.dumps({"X-Token": "hunter4"})}
    url = site.url().replace("//", "//me:hunter2@")
    crawl("links", urls=url, check_external=True, settings=cache | secret)
    assert crawl("links", urls=other.url(), keyword="tea", settings=cache).rows[0]["count"] == 9000
    stored = b"".join(p.read_bytes() for p in (tmp_path / "cache").rglob("*") if p.is_file())
    assert b"tea" in stored
    assert not re.search(rb"hunter|Authorization", stored)
