from tests.support.service import service, user

__all__ = ["service", "user"]
