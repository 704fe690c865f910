"""Scrapy's settings for the parts that we replace. A job that changes one is refused.

Each names what to use instead. A test checks that all of Scrapy's other settings are honoured.
"""

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings, default_settings

from spidersvc.protocol.errors import BadInput

_ADVICE = {
    "use the depth argument": "DEPTH_LIMIT",
    "a site is always read level by level, and summary.json lists the depths": (
        "DEPTH_PRIORITY DEPTH_STATS_VERBOSE REDIRECT_PRIORITY_ADJUST RETRY_PRIORITY_ADJUST"
    ),
    "use the out argument: the same command resumes a job from its folder": "JOBDIR",
    "leave long URLs out with the exclude argument, as in .{2083}": "URLLENGTH_LIMIT",
    "no Referer is sent; set one in a downloader middleware": (
        "REFERER_ENABLED REFERRER_POLICY REFERRER_POLICIES"
    ),
    "the journal is the queue, and knows each URL once; leave URLs out with exclude": (
        "DUPEFILTER_CLASS DUPEFILTER_DEBUG SCHEDULER_DEBUG SCHEDULER_DISK_QUEUE "
        "SCHEDULER_MEMORY_QUEUE SCHEDULER_PRIORITY_QUEUE SCHEDULER_START_DISK_QUEUE "
        "SCHEDULER_START_MEMORY_QUEUE"
    ),
    "use CONCURRENT_REQUESTS_PER_DOMAIN": "CONCURRENT_REQUESTS_PER_IP",
    "libcurl looks names up, within DOWNLOAD_TIMEOUT": (
        "DNS_RESOLVER TWISTED_DNS_RESOLVER DNS_TIMEOUT DNSCACHE_SIZE"
    ),
    "use DOWNLOAD_TLS_MIN_VERSION, DOWNLOADER_CLIENT_TLS_CIPHERS or the variable SSL_CERT_FILE": (
        "DOWNLOADER_CLIENTCONTEXTFACTORY DOWNLOADER_CLIENT_TLS_METHOD"
    ),
    "libcurl speaks HTTP/2 wherever the server does": "HTTP2_MAX_FRAME_SIZE HTTPX_HTTP2_ENABLED",
    "use the proxy argument, or the variable no_proxy": (
        "HTTPPROXY_ENABLED HTTPPROXY_AUTH_ENCODING"
    ),
    "each URL's row says what became of it, with its status and size": (
        "HTTPERROR_ALLOW_ALL HTTPERROR_ALLOWED_CODES DOWNLOAD_WARNSIZE DOWNLOAD_FAIL_ON_DATALOSS "
        "RETRY_GIVE_UP_LOG_LEVEL DOWNLOADER_STATS"
    ),
    "use RETRY_TIMES and RETRY_HTTP_CODES": "RETRY_EXCEPTIONS",
    "redirects are followed as a browser does; limit them with REDIRECT_MAX_TIMES": (
        "REDIRECT_ENABLED METAREFRESH_ENABLED METAREFRESH_IGNORE_TAGS METAREFRESH_MAXDELAY"
    ),
    "robots.txt is read by RFC 9309; use ROBOTSTXT_OBEY or ROBOTSTXT_USER_AGENT": (
        "ROBOTSTXT_PARSER"
    ),
    "log what you need in a downloader middleware": (
        "COOKIES_DEBUG DOWNLOADER_CLIENT_TLS_VERBOSE_LOGGING"
    ),
    "name its extension in EXTENSIONS": (
        "TELNETCONSOLE_ENABLED REMOTE_CONTROL_ENABLED MEMDEBUG_ENABLED"
    ),
    "jobs need the asyncio reactor": "TWISTED_REACTOR",
}
REFUSED = {name: advice for advice, names in _ADVICE.items() for name in names.split()}
# Scrapy has these on by default, and our jobs have them off.
_OFF = ("REFERER_ENABLED", "TELNETCONSOLE_ENABLED", "REMOTE_CONTROL_ENABLED")
# These work if their extension is named.
_EXTENSIONS = {
    "TELNETCONSOLE_ENABLED": "TelnetConsole",
    "REMOTE_CONTROL_ENABLED": "RemoteControl",
    "MEMDEBUG_ENABLED": "MemoryDebugger",
}
_SWITCH_WORDS = {"true": "1", "false": "0", "none": "0"}


def refuse_foreign_settings(settings: BaseSettings) -> None:
    for name, advice in REFUSED.items():
        if (settings.getpriority(name) or 0) <= SETTINGS_PRIORITIES["default"]:
            continue
        if name in _EXTENSIONS and _EXTENSIONS[name] in str(settings.getdict("EXTENSIONS")):
            continue
        harmless = False if name in _OFF else vars(default_settings).get(name)
        if _plain(settings[name]) != _plain(harmless):
            raise BadInput(f"{name} does not apply to this spider: {advice}")


def _plain(value: object) -> str:
    """The same for a value from a settings module and from the command line."""
    text = str(value or 0)
    return _SWITCH_WORDS.get(text.lower(), text)
