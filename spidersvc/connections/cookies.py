"""Cookies that last for one chain of redirects.

So every page is read as a first-time visitor sees it. With one jar for the job, a link such as
`?lang=fr` would change whichever pages happened to be fetched after it.
"""

from scrapy import Request
from scrapy.http import Response
from scrapy.http.cookies import CookieJar

# Each is the URL that set it and the Set-Cookie header. The journal stores them as JSON.
Cookies = list[tuple[str, str]]

_MOST = 100


def cookies_after(response: Response, earlier: Cookies) -> Cookies:
    fresh = [
        (response.url, line.decode("latin-1")) for line in response.headers.getlist("Set-Cookie")
    ]
    return (earlier + fresh)[-_MOST:]


def add_cookies(request: Request, cookies: Cookies) -> None:
    jar = CookieJar()
    for url, line in cookies:
        setter = Request(url, meta={"verbatim_url": True})
        jar.extract_cookies(Response(url, headers={"Set-Cookie": line.encode("latin-1")}), setter)
    jar.add_cookie_header(request)
