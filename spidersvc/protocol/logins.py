"""What a job has found out about its login."""

from collections.abc import Mapping
from typing import Literal, TypedDict

PASSWORD_VARIABLE = "SPIDERSVC_LOGIN_PASSWORD"
# The arguments of a login that are no secrets. A retry may change them.
LOGIN_OPTIONS = ("login_page", "login_user", "login_host", "logged_in_text")

# In a summary. `refused`: a site did not take the login, or not to the end. `unchecked`: the job
# cannot tell.
LoginState = Literal["accepted", "refused", "unchecked"]


class LoginCheck(TypedDict):
    """Of one site."""

    # `ignored`: no page has shown a difference yet. `lapsed`: some pages were read without it.
    state: Literal["accepted", "ignored", "lapsed"]
    url: str  # the page that showed a difference, or else the first one


def doubted_sites(checks: Mapping[str, LoginCheck]) -> set[str]:
    """Those whose pages may be the ones that a visitor without the login gets."""
    return {site for site, check in checks.items() if check["state"] != "accepted"}
