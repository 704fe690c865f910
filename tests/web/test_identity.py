from playwright.sync_api import expect

from tests.support.service import Service
from tests.web.pages import (
    assert_accessible,
    axe_source,
    fill_in,
    press,
    start,
    state,
    stored,
    tile,
)


def client_id(tab):
    expect(tab.locator("#identity")).to_be_visible()
    return tab.locator("#identity code").inner_text()


def test_two_clients_and_carrying_a_login(tabs, service, serve):
    site = serve({"/": "tea tea"})
    first, second = tabs.open(service.url), tabs.open(service.url)
    start(first, site.url(), "tea")
    expect(state(first)).to_have_text("Done")
    assert client_id(first) != client_id(second)
    (cookie,) = first.context.cookies()
    assert (cookie["httpOnly"], cookie["sameSite"]) == (True, "Strict")

    start(second, site.url(), "coffee")
    expect(state(second)).to_have_text("Done")
    second.goto(link := first.url)
    second.reload()
    expect(second.get_by_role("heading", name="Not found")).to_be_visible()
    expect(second.locator("#job-list li")).to_have_count(1)

    first.locator("#identity").click()
    press(first, "Get a login code", within="#account")
    expect(first.locator("#login-command")).to_have_text(f"spidersvc login {service.url} --code")
    code = first.get_by_label("Your code").input_value()
    assert len(service.user(*code.split(":")).ok("GET", "listjobs.json")["finished"]) == 1
    assert code.partition(":")[2] not in first.evaluate("JSON.stringify(localStorage)")

    second.locator("#identity").click()
    field = second.locator("#account").get_by_label("Login code")
    field.fill(code[:-1])
    field.press("Enter")
    press(second, "Log in", within="#question")
    expect(second.get_by_role("alert")).to_contain_text("not a valid login code")
    field.fill(f" {code} ")
    field.press("Enter")
    press(second, "Log in", within="#question")
    expect(tile(second, "Matches")).to_have_text("2")
    assert (client_id(second), second.url) == (client_id(first), link)
    press(second, "Run again")
    expect(first.locator("#job-list .badge")).to_have_text(["Done", "Done"])

    press(first, "Withdraw", within="#account")
    expect(second.get_by_role("heading", name="You are logged out")).to_be_visible()
    expect(first.get_by_label("Your code")).to_be_hidden()
    assert service.user(*code.split(":")).get("listjobs.json").status_code == 401

    beside = tabs.beside(first)
    fill_in(beside, site.url(), "tea")
    press(first, "Log out", within="#account")
    press(first, "Log out", within="#question")
    expect(beside.locator("#gate")).to_be_visible()
    expect(first.get_by_role("heading", name="You are logged out")).to_be_visible()
    assert first.context.cookies() == []
    press(first, "Continue with a new ID", within="#gate")
    expect(first.locator("#welcome")).to_be_visible()
    for tab in first, beside:
        expect(tab.get_by_label("URLs")).to_have_value("")
        assert str(site.port) not in tab.content() + stored(tab)


def test_start_follows_the_cookie(tabs, service, serve):
    site, other = serve({"/": "tea"}), service.register()
    tab = tabs.open(service.url)
    client_id(tab)
    tab.request.post(f"{service.url}/session.json", form={"code": f"{other.id}:{other.secret}"})
    start(tab, site.url(), "tea")
    expect(state(tab)).to_have_text("Done")
    assert client_id(tab) == other.id

    tab.goto(f"{service.url}/#job=someone-elses")
    expect(tab.get_by_role("heading", name="Not found")).to_be_visible()
    expect(state(tab)).to_have_count(0)

    tab.context.clear_cookies()
    start(tab, site.url(), "coffee")
    expect(tab.get_by_role("heading", name="You are logged out")).to_be_visible()
    expect(tab.get_by_role("alert")).to_have_count(0)


def test_an_invite_code_is_asked_for(tabs, tmp_path):
    axe_source()
    with Service(tmp_path, env={"SPIDERSVC_INVITE_CODE": "open-sesame-please"}) as service:
        tab = tabs.open(service.url)
        invite = tab.get_by_label("Invite code")
        invite.fill("wrong")
        invite.press("Enter")
        expect(invite).to_have_attribute("aria-invalid", "true")
        expect(tab.get_by_label("URLs")).to_be_hidden()
        assert_accessible(tab)

        # This tab misses the news of the other, as one does that the browser has frozen.
        tab.context.add_init_script("BroadcastChannel.prototype.addEventListener = () => {}")
        late = tabs.beside(tab)
        late.get_by_label("Invite code").fill("open-sesame-please")
        invite.fill("open-sesame-please")
        invite.press("Enter")
        expect(tab.get_by_label("URLs")).to_be_focused()
        expect(invite).to_have_value("")
        late.keyboard.press("Enter")
        assert client_id(late) == client_id(tab)
        (client,) = service.admin.ok("GET", "listclients.json")["clients"]
        assert client["id"] == client_id(tab)
