"""Links that could change something are never requested."""

import pytest

from spidersvc.frontier.actions import action_in
from tests.support.site import Reply, links, redirect

ACTIONS = """
    /cart?add-to-cart=7 /post/3/delete /logout /?action=rollback&token=1 /users/sign_out /logout.php
    /index.php?title=Special:UserLogout&returnto=A /index.php/Special:UserLogout /Account/LogOff
    /index.php?title=A&action=watch /wp-login.php?action=logout&_wpnonce=1 /posts/my-story/delete/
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
    /blog/12/move-to-berlin /wishlists/
    /index.php/Delete /search?q=delete /file?token=abc /?action=history /cart /follow /?mode=list
"""


@pytest.mark.parametrize("path", (ACTIONS + PAGES).split())
def test_a_url_tells_whether_it_acts(path):
    assert bool(action_in(f"http://a.test{path}")) == (path in ACTIONS.split())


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
    result = crawl("links", urls=urls, sitemaps=True, check_external=True, all_urls=all_urls)
    actions = {"/post/3/delete", "/logout", "/post/4", "/cart?add-to-cart=7", other.url("/logout")}
    rows = result.by_path(site)
    assert {path for path in rows if rows[path]["outcome"] == "action"} == actions
    assert all("not requested" in rows[path]["detail"] for path in actions)
    assert result.summary["not_examined"]["action"] == 5
    asked = {"/", "/away", "/post/5", "/logout-policy", "/post/9/delete", "/sitemap.xml"}
    assert (set(site.log.paths), other.log.paths) == (asked, [])
