"""What can go wrong between a client and its service."""


class ServiceError(Exception):
    """`code` is the HTTP status, and `argument` the parameter that was refused, if any."""

    def __init__(self, message: str, code: int | None = None, argument: str | None = None) -> None:
        super().__init__(message)
        self.code, self.argument = code, argument


class Unreachable(ServiceError):
    """The service did not answer, for longer than the client's patience."""
