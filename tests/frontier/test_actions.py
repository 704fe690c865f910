"""Links that could change something are never requested."""

import pytest

from spidersvc.frontier.actions import action_in
from tests.support.site import Reply, links, redirect

ACTIONS = """
    /cart?add-to-cart=7 /post/3/delete /logout /?action=rollback&token=1 /users/sign_out /logout.php
    /index.php?title=Special:UserLogout&returnto=A /index.php/Special:UserLogout /Account/LogOff
    /index.php?title=A&action=watch /wp-login.php?action=logout&_wpnonce=1
    /comments/delete/12 /ucp.php?mode=logout&sid=1 /delete.php?id=3 /story/12/upvote /cart/add?id=1
    /?do=deleteComment /index.php?option=com_users&task=user.logout /cart/?remove_item=a1
    /unsubscribe?token=a1 /logout;jsessionid=1 /logout.html /remove_user.php?uid=2
    /index.php?route=checkout/cart/add&product_id=4 /flag/flag/bookmark/12?token=a /?mylogout=
    /wishlist/index/add/product/4/ /article/3/supprimer /?r=site%2Flogout /?q=node/3/delete
    /post/deletePost?id=3 /?fuseaction=news.delete&id=2 /job/x/5/doDelete /?main_page=logoff
    /viewtopic.php?t=2&watch=topic&hash=ab12 /warenkorb?entfernen=3
    /accounts/wishlists/kjf/add/1/ /lists/a/lines/3/move-to/b/ /addresses/2/default_for_shipping/
    /cards/7/make-default
"""
PAGES = """
    / /help/how-to-delete-your-account /logout-policy /docs/sql/delete /wiki/Delete /vote/2024
    /library/os/remove.html /2020/05/like /unsubscribe /watch?v=12 /?action=view&id=3 /blog/cancel
    /watch/12 /watch?id=3 /tips/12/remove-stains /block/7 /?q=docs/delete /?r=post/view&id=3
    /api/Node/removeChild /konto/loeschen /?q=node/3 /tags/add/2/
    /blog/12/move-to-berlin /wishlists/ /posts/delete/
    /index.php/Delete /search?q=delete /file?token=abc /?action=history /cart /follow /?mode=list
"""


@pytest.mark.parametrize("path", (ACTIONS + PAGES).split())
def test_a_url_tells_whether_it_acts(path):
    assert bool(action_in(f"http://a.test{path}")) == (path in ACTIONS.split())


# With a login: a path, then its link's label, then its looks.
COMMANDS = """
    /rm.php?id=3|Delete; /trash/empty|Empty trash; /keys/3/revoke|; /invoices/3/refund|Money back
    /tickets/3/close|Done; /users/3/status?set=disabled|Disable; /posts/my-story/delete/|
    /session/timeout|; /bye||on-a-timer; /orders/3/frobnicate|Frobnicate; /auftrag/3/stornieren|
    /Orders/Ship/3|Ship; /zap.php?id=3|Zap; /x.php?id=3|✓; /x.php?n=3||btn fa-trash; /d/3|Delete
    /x.php?id=3&s=2|Looks good|btn; /inbox/archive|Archive all; /server/start|Start server
    /admin/clear-cache|Clear cache; /tickets/3?status=closed|Closed; /list?approve=7|Yes
    /index.php?do=frob&x=1|Here; /invoices/3/mark-as-paid|Paid; /jobs/AB-12/requeue|Again
    /users/ann/suspend|; /n/all|Mark all as read; /orders/3/quick-cancel|; /exit|Sign out
    /admin/pages/3/edit/|About us; /e/3/rsvp/yes|Count me in; /w/3/publish.json|
    /posts/3/comments/4/hide|; /mail.php?m=3&f=2|Archive; /repos/tea/star|Star this
    /clockin|Clock in; /doc/checkout/7|Check out; /rsvp?e=3&a=yes|Going; /m?on=1|Maintenance on
"""
BESIDE_THEM = """
    /tickets/3|Remove old logo; /people/3/posts|Posts; /news?page=2|Next|btn; /trash|Trash
    /help/delete-account|How to delete an account; /help/reset-password|Reset password
    /projects/3/wiki|Wiki; /projects/3/roadmap|; /projects/3/issues?status=closed|Closed
    /news/12/summer-fair|Summer fair; /pages/12/Welcome|Welcome; /2020/05/12/picnic|Picnic
    /news/archive|Archive; /release-notes|Release notes; /orders|Order history; /contact|Contact|btn
    /ticket.php?id=3|Reset my password; /view.php?id=3|Details|btn; /tickets/4|Late|text-danger
    /admin/auth/user/1/change/|ann; /files/3/delete-me.pdf|Delete me; /?action=history&id=3|History
    /p/close-encounters|Close encounters|in-heading; /profile.php?id=3|Alice; /?p=12|Hello world
    /tickets?sort=title&start=20|Title; /projects/3/release-notes|Release notes; /tickets/open|Open
    /edit.php?post_type=page|Pages; /notes?return=home|Notes; /node/3|Update printer drivers
    /post/3|Stop press; /careers|Join us; /3|link; /posts/3|Update
    /about/work/3/annual-report|Annual report; /people/3|Mark Jones; /people/mark-jones|Mark Jones
    /hr/time-off|Time off; /events?m=3|What's on; /report?full=yes|Report; /login|Log in
"""


def cases(text):
    return [case.strip() for line in text.strip().splitlines() for case in line.split("; ")]


@pytest.mark.parametrize("case", cases(COMMANDS) + cases(BESIDE_THEM))
def test_with_a_login_a_link_that_reads_as_a_command_is_held_back(case):
    path, *link = case.split("|")
    held = action_in(f"http://a.test{path}", *link, logged_in=True)
    assert bool(held) == (case in cases(COMMANDS)), held


def test_without_a_login_a_sitemap_vouches_for_a_path():
    url = "http://a.test/recipes/12/remove"
    assert action_in(url) and not action_in(url, in_sitemap=True)
    assert action_in(url, logged_in=True, in_sitemap=True)


@pytest.mark.parametrize("all_urls", [False, True])
def test_no_way_leads_to_an_action_but_the_users_list(serve, crawl, all_urls):
    other = serve({"*": "tea"}, host="127.0.0.2")
    marked = (
        '<a href="/post/4" data-method="delete">x</a> <a href="/post/5" data-method="put">x</a>'
    )
    hrefs = "/post/3/delete", "/away", "/post/5", "/logout-policy", other.url("/logout")
    site = serve(
        {
            "/": links(*hrefs, "/cdn-cgi/l/email-protection#a1", "/post/9/delete") + marked,
            "/away": redirect("/logout"),
            "/sitemap.xml": Reply("", type="text/plain"),
            "*": "tea",
        }
    )
    site.pages["/sitemap.xml"].body = site.url("/cart?add-to-cart=7")
    urls = [site.url(), site.url("/post/9/delete")]
    options = {"sitemaps": True, "check_external": True, "all_urls": all_urls}
    result = crawl("links", urls=urls, keyword="tea", **options)
    actions = {"/post/3/delete", "/logout", "/post/4", "/cart?add-to-cart=7", other.url("/logout")}
    rows = result.by_path(site)
    assert {path for path in rows if rows[path]["outcome"] == "action"} == actions
    assert all("not requested" in rows[path]["detail"] for path in actions)
    assert result.summary["not_examined"]["action"] == 5
    asked = {"/", "/away", "/post/5", "/logout-policy", "/post/9/delete", "/sitemap.xml"}
    assert (set(site.log.paths), other.log.paths) == (asked, [])
