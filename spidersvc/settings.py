"""The project's Scrapy settings. docs/reference/connections.md explains those that users change."""

from spidersvc import __version__

BOT_NAME = "spidersvc"
SPIDER_MODULES = ["spidersvc.spiders"]
NEWSPIDER_MODULE = "spidersvc.spiders"
COMMANDS_MODULE = "spidersvc.commands"

USER_AGENT = f"spidersvc/{__version__} (site audit crawler)"
# Scrapy's would ask for English, and so for another text on some sites. See the language argument.
DEFAULT_REQUEST_HEADERS = {
    "Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
}
ROBOTSTXT_OBEY = True
CRAWL_DELAY_MAX = 300

CONCURRENT_REQUESTS = 100
CONCURRENT_REQUESTS_PER_DOMAIN = 2
MAX_OPEN_HOSTS = 100
HOST_IDLE_TIMEOUT = 20

DOWNLOAD_TIMEOUT = 60
DOWNLOAD_MAXSIZE = 64 * 1024 * 1024
DOWNLOAD_VERIFY_CERTIFICATES = True
# Processor seconds for reading one page, PDF or sitemap once it is here.
READ_TIMEOUT = 30
# Bytes for pages that are being downloaded or read. Beyond it, work waits.
MEMORY_BUDGET = 2_000_000_000

RETRY_TIMES = 2
RETRY_BACKOFF = 0.5
RETRY_AFTER_MAX = 120
# Seconds for which a host that was answering may be down before it is given up.
OUTAGE_WAIT = 60

# The browser that runs pages' scripts. By default, a Chromium, Chrome or Edge on this machine.
BROWSER_PATH: str | None = None
# Seconds for which a page's scripts may run, not counting their downloads.
RENDER_TIMEOUT = 20

# A service sets these for its jobs.
ADDRESS_GUARD = False
ALLOWED_NETWORKS: list[str] = []
SUPERVISOR_FD: int | None = None

# Both would listen on a port and run the code that they are sent.
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False

LOG_LEVEL = "INFO"
LOG_VERSIONS: list[str] = []  # Looking them up slows every start.
LOG_FORMATTER = "spidersvc.engine.logs.QuietFormatter"
LOGSTATS_INTERVAL = 10
FEED_EXPORT_ENCODING = "utf-8"

# Shorter ways through Scrapy's engine. The rows are the same without them.
FAST_PATH = True
ASYNCIO_EVENT_LOOP = "uvloop.Loop"
WARN_ON_GENERATOR_RETURN_VALUE = False  # The check reads the callback's source.
# At Scrapy's 5 MB, one large page being read would hold up every download.
SCRAPER_SLOT_MAX_ACTIVE_SIZE = 2 * DOWNLOAD_MAXSIZE

# The scheduler, downloader, middlewares, pipelines and extensions of our spiders are in
# spiders/components.py. Your own go in the usual settings, and add to them.
