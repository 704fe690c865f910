"""What runs our spiders. Any other spider in the project gets Scrapy's stock components.

These are the _BASE settings, so that users' own components add to ours and do not replace them.
"""

from typing import Any

COMPONENTS: dict[Any, Any] = {
    "SCHEDULER": "spidersvc.engine.scheduler.Scheduler",
    "DOWNLOADER": "spidersvc.engine.downloader.Downloader",
    "DOWNLOAD_HANDLERS_BASE": {
        "http": "spidersvc.connections.handler.HttpHandler",
        "https": "spidersvc.connections.handler.HttpHandler",
    },
    "DOWNLOADER_MIDDLEWARES_BASE": {
        "scrapy.downloadermiddlewares.httpauth.HttpAuthMiddleware": 300,
        "spidersvc.connections.retries.RetryMiddleware": 550,
        "spidersvc.connections.redirects.RedirectMiddleware": 600,
        "scrapy.downloadermiddlewares.httpcache.HttpCacheMiddleware": 900,
    },
    "SPIDER_MIDDLEWARES_BASE": {},
    "ITEM_PIPELINES_BASE": {
        "spidersvc.pipelines.TitlePipeline": 10,
        "spidersvc.pipelines.CountPipeline": 20,
        "spidersvc.pipelines.ResultsPipeline": 1000,
    },
    "EXTENSIONS_BASE": {
        "spidersvc.engine.logs.CoreStats": 0,
        "scrapy.extensions.memusage.MemoryUsage": 0,
        "scrapy.extensions.closespider.CloseSpider": 0,
        "scrapy.extensions.feedexport.FeedExporter": 0,
        "scrapy.extensions.throttle.AutoThrottle": 0,
        "spidersvc.extensions.Heartbeat": 0,
        "spidersvc.extensions.ProgressLog": 0,
        "spidersvc.extensions.ResumedFeeds": 0,
        "spidersvc.job.supervisor.Supervisor": 0,
    },
}
