"""Tells a wall, such as a bot check or a log-in page, from a page that merely speaks of one.

Words differ by language, so a wall is known by its parts: what it asks for, whose script it loads,
and how little else it has.
"""

import re

from selectolax.lexbor import LexborNode

from spidersvc.content.html.document import Document
from spidersvc.content.text import Text, tidy
from spidersvc.judging import software

BOT_CHECK = "The site showed a bot check in the page's place."
LOG_IN = "The site showed a log-in form in the page's place."
PASSWORD = "The site asks for a password to show this page."
NOTICE = "The site showed a refusal or an error notice in the page's place."

# A bot check or a form's own part of the page has fewer words than this.
_FEW_WORDS = 120
# A notice has fewer words of its own than this, and fewer than that with its menus.
_A_NOTICE, _WITH_MENUS = 40, 600
# In the source of the pages that stand in for others. Ordinary pages load none of these alone.
_CHECKS = re.compile(
    r"/cdn-cgi/challenge-platform/\w+/\w+/orchestrate/|_cf_chl_opt|cf-browser-verification"
    r"|captcha-delivery\.com|awswaf\.com/[^\"']*challenge|gokuProps"
    r"|_Incapsula_Resource\?(?!SWJIYLWA)|id=[\"']px-captcha|anubis_challenge|/\.within\.website/"
    r"|sucuri_cloudproxy_js|/\.well-known/(?:sgcaptcha|ddos-guard)|check\.ddos-guard\.net"
    r"|errors\.edgesuite\.net|errors&#46;edgesuite|sec-if-cpt-container|/_fs-ch-|vercel/security"
    r"|perfdrive\.com|wsidchk|/TSPD/\w+\?type=|queue-it\.net/\?"
)
_CHECK_WORDS = re.compile(
    r"checking (?:your browser|if the site connection)|verify(?:ing)? (?:that )?you are (?:a )?"
    r"(?:human|not a (?:ro)?bot)|making sure you.re not a bot|are you a robot"
    r"|the requested url was rejected|enable javascript and cookies to continue",
    re.IGNORECASE,
)
_WIDGETS = ".g-recaptcha, .h-captcha, .cf-turnstile, altcha-widget, .frc-captcha"
_FIELDS = "textarea, select, input:not([type=hidden i], [type=submit i], [type=checkbox i])"
_AROUND = "nav, aside, header, footer, dialog, [role=dialog], [role=navigation], [hidden]"
_SIDE_NAMES = re.compile(r"sidebar|widget|modal|dropdown|popup|menu|header|footer", re.IGNORECASE)
# How site software marks its own refusal, where that has no form.
_REFUSALS = ".permissions-errors, .mw-special-Badtitle #mw-content-text a[href*=':']"
_WHO = (
    "input:is([autocomplete~=username i], [name=username i], [name=identifier i], [name=login i],"
    " [name=loginfmt i], [name=j_username i])"
)
_MAY_LOG_IN = (  # a quick first look
    "a:is([href*=login i], [href*=logon i], [href*=log-in i], [href*=sign i], [href*=anmeld i],"
    " [href*=connexion i], [href*=loggen i], [href*=sesi i], [href*=session i], [href*=oauth i])"
)
_HANDS_OVER = "input[name=SAMLRequest]"
_SINGLE_SIGN_ON = re.compile(r"oauth|openid|oidc|saml|\bsso\b|/auth/", re.IGNORECASE)
_LOG_IN = re.compile(software.LOG_IN, re.IGNORECASE)
_LOG_IN_HEADING = re.compile(software.LOG_IN_HEADINGS, re.IGNORECASE)
_REFUSAL_HEADING = re.compile(rf"(?:\d{{3}} )?(?:{software.REFUSAL_HEADINGS})", re.IGNORECASE)
_ERROR_HEADING = re.compile(rf"(?:\d{{3}} )?(?:{software.ERROR_HEADINGS})", re.IGNORECASE)
NOT_FOUND = re.compile(software.NOT_FOUND)
_SITE_NAME = re.compile(r" [-|–—·] ")


def wall_in(document: Document, text: Text, source: str) -> str | None:
    """A sentence for the row, if the rendered document is a wall. Its whole text is `text`."""
    root = document.root
    if text.spaced_words < _FEW_WORDS and _is_bot_check(root, text, source):
        return BOT_CHECK
    for node in document.nodes["inputs"]:
        if node.attrs.sget("type").lower() == "password" and (wall := _asks_for_password(node)):
            return wall
    if "Badtitle" in source and root.css_first(_REFUSALS):
        return "The site asks visitors to log in to read this page."
    return _brief_wall(document, text) if text.spaced_words < _WITH_MENUS else None


def cut_off_by_error(source: str) -> str | None:
    """A sentence for the row, if the page ends with PHP's report of what stopped it."""
    if source[-100:].rstrip().endswith("</b><br />") and "<b>Fatal error</b>:" in source[-20_000:]:
        return "The site's software failed before the page was whole."
    return None


def sends_to_log_in(document: Document, text: Text) -> bool:
    """Whether all that a page has to say is a sentence or two with a link to the log-in form.

    This holds in any language, but a real page may be like it too.
    """
    if text.spaced_words >= _WITH_MENUS or not document.root.css_first(_MAY_LOG_IN):
        return False
    content = _content_of(document)
    links = _outside_margins(content, "a[href]")
    if len(links) > 3 or _outside_margins(content, "article, img, video, table, [id*=comment]"):
        return False
    # A link in a menu has no words beside it.
    return _own_words(content) < _A_NOTICE and any(
        _LOG_IN.search(link.attrs.sget("href"))
        and link.parent
        and tidy(link.parent.text(deep=False)).words() >= 3
        for link in links
    )


def _brief_wall(document: Document, text: Text) -> str | None:
    """A notice, or the first step of a log-in, which asks for no password yet."""
    root = document.root
    heading = root.css_first("h1")
    # The heading is the page's own. The title counts without one, and may add the site's name.
    said = heading.text() if heading else _SITE_NAME.split(document.title or "")[0]
    said = tidy(said[:200]).shown.strip(" \n.!。")
    if _ERROR_HEADING.fullmatch(said) and NOT_FOUND.search(f"{said}\n{text.shown}".lower()):
        return None
    is_refusal, is_log_in = _REFUSAL_HEADING.fullmatch(said), _LOG_IN_HEADING.fullmatch(said)
    if not (is_refusal or is_log_in or document.nodes["inputs"]):
        return None
    content = _content_of(document)
    fields = _outside_margins(content, _FIELDS)
    if is_refusal:
        wall = None if _outside_margins(content, "pre, code") else NOTICE
    elif len(fields) == 1 and fields[0].css_first(_WHO):
        is_posted = content.css_first("form[method=post i]")
        wall = LOG_IN if is_log_in or (is_posted and fields[0].attrs.get("autocomplete")) else None
    elif is_log_in and len(fields) < 2:
        ways = content.css("a[href], form[action]")
        targets = " ".join(way.attrs.sget("href") + way.attrs.sget("action") for way in ways)
        wall = LOG_IN if _SINGLE_SIGN_ON.search(targets) else None
    else:
        wall = LOG_IN if content.css_first(_HANDS_OVER) else None
    return wall if wall and _own_words(content) < _A_NOTICE else None


def _content_of(document: Document) -> LexborNode:
    return document.root.css_first(software.CONTENT) or document.root


def _outside_margins(content: LexborNode, selector: str) -> list[LexborNode]:
    return content.css(f":is({selector}):not(:is({_AROUND}) *)")


def names_a_bot_check(body: bytes) -> bool:
    """For an error page, of which only the start has been downloaded."""
    return bool(_CHECKS.search(body[:50_000].decode("latin-1")))


def _is_bot_check(root: LexborNode, text: Text, source: str) -> bool:
    if text.words() >= _FEW_WORDS:
        return False
    if _CHECKS.search(source, 0, 200_000) and not _CHECKS.search(text.shown):
        return True
    # A site's own pages have a menu. A check has hardly a link, and no form to fill in.
    if len(root.css("a[href]")) > 4 or root.css_first(_FIELDS):
        return False
    if root.css_first(_WIDGETS):
        return True
    return (
        text.words() < 60
        and not root.css_first("article")
        and bool(_CHECK_WORDS.search(text.shown))
    )


def _asks_for_password(field: LexborNode) -> str | None:
    """A form in the margin leaves the page readable. One that is the page's content is a wall."""
    form = content = None
    node = field
    while node.parent is not None and node.tag != "body":
        node = node.parent
        names = f"{node.attrs.sget('class')} {node.attrs.sget('id')}" if node.tag != "body" else ""
        if node.tag == "form" and form is None:
            form = node
        elif content is None and (
            node.tag in ("article", "main") or node.attrs.sget("role") == "main"
        ):
            content = node
        elif content is None and (_is_margin(node) or _SIDE_NAMES.search(names)):
            return None
    form, content = form or field, content or node
    fields = form.css(_FIELDS)
    if len(form.css("input[type=password i]")) > 1 or len(fields) > 3:
        return None  # It registers someone, or changes a password.
    if content.tag == "article" and content.parent and len(content.parent.css("article")) > 1:
        return None  # A list of posts, of which one is locked.
    if _own_words(content) >= _FEW_WORDS:
        return None
    return LOG_IN if len(fields) > 1 else PASSWORD


def _is_margin(node: LexborNode) -> bool:
    return node.tag in ("nav", "aside", "header", "footer", "dialog") or "hidden" in node.attrs


def _own_words(content: LexborNode) -> int:
    around = {node.mem_id: node for node in content.css(f":is({_AROUND}):not(:is({_AROUND}) *)")}
    links = _outside_margins(content, "a")
    return tidy(content.text()).words() - sum(
        tidy(node.text()).words() for node in [*around.values(), *links]
    )
