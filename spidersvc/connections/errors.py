"""Why a download gave no page. Each error also is the Scrapy error that middlewares expect."""

from scrapy import exceptions

from spidersvc.protocol.rows import Outcome


class FetchError(Exception):
    """Its text is the row's `detail`."""

    outcome: Outcome = "connection"
    passing = False  # another try may succeed
    status: int | None = None  # set if the server had begun to answer

    def again(self) -> "FetchError":
        """A copy to raise for another request, since a raised error keeps its traceback."""
        return type(self)(*self.args)


class UnknownHost(FetchError, exceptions.CannotResolveHostError):
    outcome = "dns"


class LookupFailed(UnknownHost):
    passing = True


class Refused(FetchError, exceptions.DownloadConnectionRefusedError):
    passing = True


class ConnectionFailed(FetchError, exceptions.DownloadFailedError):
    passing = True


class ProxyRefused(FetchError, exceptions.DownloadFailedError):
    pass


class ProxyWantsLogin(ProxyRefused):
    pass


class TlsFailed(FetchError, exceptions.DownloadFailedError):
    outcome = "tls"


class UnknownIssuer(TlsFailed):
    """The server's certificates do not lead to an authority that we trust."""


class TimedOut(FetchError, exceptions.DownloadTimeoutError):
    outcome = "timeout"
    passing = True


class Truncated(FetchError, exceptions.ResponseDataLossError):
    outcome = "truncated"
    passing = True


class TooLarge(FetchError, exceptions.DownloadCancelledError):
    outcome = "too_large"


class Undecodable(FetchError, exceptions.DownloadFailedError):
    outcome = "unreadable"


class ForbiddenAddress(FetchError, exceptions.IgnoreRequest):
    outcome = "forbidden_address"

    @classmethod
    def of(cls, host: str) -> "ForbiddenAddress":
        return cls(
            f"{host} is at a private or local address. "
            "The service's operator can admit it with --allow-network."
        )


class Disallowed(FetchError, exceptions.IgnoreRequest):
    outcome = "robots"


class TooManyRedirects(FetchError, exceptions.IgnoreRequest):
    outcome = "too_many_redirects"


class BadRedirect(FetchError, exceptions.IgnoreRequest):
    outcome = "bad_url"


class Stopped(exceptions.IgnoreRequest):
    """The job is stopping. The URL gets no row and is fetched when the job resumes."""
