"""What runs our spiders. Any other spider in the project gets Scrapy's stock components.

The lists are the _BASE settings, so that users' own components add to ours.
"""

from typing import Any

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings

from spidersvc.protocol.errors import BadInput

COMPONENTS: dict[str, Any] = {
    "SCHEDULER": "spidersvc.engine.scheduler.Scheduler",
    "DOWNLOADER": "spidersvc.engine.downloader.Downloader",
    "ITEM_PROCESSOR": "spidersvc.engine.items.PageProcessor",
    "DOWNLOADER_MIDDLEWARES_BASE": {
        "scrapy.downloadermiddlewares.httpauth.HttpAuthMiddleware": 300,
        "spidersvc.connections.retries.RetryMiddleware": 550,
        "spidersvc.engine.middlewares.HandshakeMiddleware": 560,
        "spidersvc.connections.redirects.RedirectMiddleware": 600,
        "spidersvc.engine.sign_on.SignOnMiddleware": 610,
        "spidersvc.connections.cache.CacheMiddleware": 900,
        "spidersvc.archive.components.KeepMiddleware": 950,
    },
    "SPIDER_MIDDLEWARES_BASE": {"spidersvc.engine.outputs.OutputMiddleware": -1},
    "ITEM_PIPELINES_BASE": {
        "spidersvc.archive.components.KeptRenderingPipeline": 5,
        "spidersvc.pipelines.ReadPipeline": 10,
        "spidersvc.engine.login_check.LoginPipeline": 11,
        "spidersvc.engine.probes.OutagePipeline": 12,
        "spidersvc.pipelines.HoldPipeline": 20,
        "spidersvc.pipelines.ResultsPipeline": 1000,
    },
    "EXTENSIONS_BASE": {
        "scrapy.extensions.corestats.CoreStats": 0,
        "scrapy.extensions.memusage.MemoryUsage": 0,
        "scrapy.extensions.closespider.CloseSpider": 0,
        "scrapy.extensions.feedexport.FeedExporter": 0,
        "scrapy.extensions.throttle.AutoThrottle": 0,
        "spidersvc.engine.fast_path.FastPath": 0,
        "spidersvc.extensions.Heartbeat": 0,
        "spidersvc.extensions.LateRows": 0,
        "spidersvc.extensions.ProgressLog": 0,
        "spidersvc.extensions.ResumedFeeds": 0,
    },
}


def add_components(settings: BaseSettings) -> None:
    """Below the project's own settings, so that `check_components` notices a clash."""
    settings.setdict(COMPONENTS, "addon")


def check_components(settings: BaseSettings) -> None:
    for name in (*COMPONENTS, "DOWNLOAD_HANDLERS_BASE"):
        chosen = (settings.getpriority(name) or 0) > SETTINGS_PRIORITIES["addon"]
        if chosen and settings[name] != COMPONENTS.get(name):
            instead = name.removesuffix("_BASE") if "_BASE" in name else "a middleware or pipeline"
            raise BadInput(f"{name} cannot be replaced for this spider: use {instead}")
