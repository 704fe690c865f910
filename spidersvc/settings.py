"""The project's Scrapy settings. docs/connections.md explains those that users change."""

from spidersvc import __version__

BOT_NAME = "spidersvc"
SPIDER_MODULES = ["spidersvc.spiders"]
NEWSPIDER_MODULE = "spidersvc.spiders"
COMMANDS_MODULE = "spidersvc.commands"

USER_AGENT = f"spidersvc/{__version__} (site audit crawler)"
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

RETRY_TIMES = 2
RETRY_BACKOFF = 0.5
RETRY_AFTER_MAX = 120

# A service sets these for its jobs.
ADDRESS_GUARD = False
ALLOWED_NETWORKS: list[str] = []
SUPERVISOR_FD: int | None = None

# Both would listen on a port and run the code that they are sent.
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False

LOG_LEVEL = "INFO"
LOG_VERSIONS: list[str] = []  # Looking them up slows every start.
LOG_FORMATTER = "spidersvc.logs.QuietFormatter"
LOGSTATS_INTERVAL = 10
FEED_EXPORT_ENCODING = "utf-8"

ASYNCIO_EVENT_LOOP = "uvloop.Loop"
WARN_ON_GENERATOR_RETURN_VALUE = False  # The check reads the callback's source.
# At Scrapy's 5 MB, one large page being read would hold up every download.
SCRAPER_SLOT_MAX_ACTIVE_SIZE = 2 * DOWNLOAD_MAXSIZE

SCHEDULER = "spidersvc.job.scheduler.Scheduler"
DOWNLOADER = "spidersvc.connections.downloader.Downloader"

# Our components are in the _BASE settings, so that users' own add to them and do not replace them.
DOWNLOAD_HANDLERS_BASE = {
    "http": "spidersvc.connections.handler.HttpHandler",
    "https": "spidersvc.connections.handler.HttpHandler",
}
DOWNLOADER_MIDDLEWARES_BASE = {
    "scrapy.downloadermiddlewares.httpauth.HttpAuthMiddleware": 300,
    "spidersvc.connections.retries.RetryMiddleware": 550,
    "spidersvc.connections.redirects.RedirectMiddleware": 600,
    "scrapy.downloadermiddlewares.httpcache.HttpCacheMiddleware": 900,
}
SPIDER_MIDDLEWARES_BASE: dict[str, int] = {}
ITEM_PIPELINES_BASE = {
    "spidersvc.pipelines.TitlePipeline": 10,
    "spidersvc.pipelines.CountPipeline": 20,
    "spidersvc.pipelines.ResultsPipeline": 1000,
}
EXTENSIONS_BASE = {
    "spidersvc.logs.CoreStats": 0,
    "scrapy.extensions.memusage.MemoryUsage": 0,
    "scrapy.extensions.closespider.CloseSpider": 0,
    "scrapy.extensions.feedexport.FeedExporter": 0,
    "scrapy.extensions.throttle.AutoThrottle": 0,
    "spidersvc.extensions.Heartbeat": 0,
    "spidersvc.extensions.ProgressLog": 0,
    "spidersvc.extensions.ResumedFeeds": 0,
    "spidersvc.job.supervisor.Supervisor": 0,
}
