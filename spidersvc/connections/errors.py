"""Why a download gave no page. Each error also is the Scrapy error that middlewares expect."""

from copy import copy

from scrapy import exceptions


class FetchError(Exception):
    """Its text is the row's `detail`."""

    kind = "connection"  # of the Failure
    passing = False  # another try may succeed
    status: int | None = None  # set if the server had begun to answer

    def again(self) -> "FetchError":
        """A copy to raise for another request, since a raised error keeps its traceback."""
        return copy(self)


class UnknownHost(FetchError, exceptions.CannotResolveHostError):
    kind = "dns"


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
    kind = "tls"


class UnknownIssuer(TlsFailed):
    """The server's certificates do not lead to an authority that we trust."""


class TimedOut(FetchError, exceptions.DownloadTimeoutError):
    kind = "timeout"
    passing = True


class Truncated(FetchError, exceptions.ResponseDataLossError):
    kind = "truncated"
    passing = True


class TooLarge(FetchError, exceptions.DownloadCancelledError):
    kind = "too_large"


class Undecodable(FetchError, exceptions.DownloadFailedError):
    kind = "unreadable"


class ForbiddenAddress(FetchError, exceptions.IgnoreRequest):
    kind = "forbidden_address"

    @classmethod
    def of(cls, host: str) -> "ForbiddenAddress":
        return cls(
            f"{host} is at a private or local address. "
            "The service's operator can admit it with --allow-network."
        )


class Disallowed(FetchError, exceptions.IgnoreRequest):
    kind = "robots"


class RobotsUnread(Disallowed):
    """No rule forbids the URL, but without usable rules nothing is allowed."""

    kind = "robots_unread"


class ActionRefused(FetchError, exceptions.IgnoreRequest):
    kind = "action"


class LoginFailed(FetchError, exceptions.IgnoreRequest):
    """The log-in form did not let us in."""

    kind = "login_failed"


class LoggedOut(FetchError, exceptions.IgnoreRequest):
    kind = "session_ended"


class TooManyRedirects(FetchError, exceptions.IgnoreRequest):
    kind = "too_many_redirects"


class BadRedirect(FetchError, exceptions.IgnoreRequest):
    kind = "bad_url"


class GivenUp(FetchError, exceptions.IgnoreRequest):
    """The host was answering, but no longer is, so it is not asked any more."""

    is_lasting = False  # waiting would not help

    @classmethod
    def after(cls, kind: str, cause: str) -> "GivenUp":
        error = cls(f"We stopped asking this host. {cause}")
        error.kind, error.is_lasting = kind, kind == LoggedOut.kind
        return error

    @classmethod
    def logged_out(cls) -> "GivenUp":
        return cls.after(LoggedOut.kind, "It no longer accepts the login.")


class Stopped(exceptions.IgnoreRequest):
    """The job is stopping. The URL gets no row and is fetched when the job resumes."""
