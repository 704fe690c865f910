from playwright.sync_api import expect

from tests.support.service import Service
from tests.web.pages import assert_accessible, axe_source, press, start, state, tile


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

    second.goto(first.url)
    second.reload()
    expect(second.locator("#welcome")).to_be_visible()
    expect(second.locator("#job-list li")).to_have_count(0)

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
    expect(second.get_by_role("alert")).to_contain_text("not a valid login code")
    field.fill(f" {code} ")
    field.press("Enter")
    expect(tile(second, "Matches")).to_have_text("2")
    assert client_id(second) == client_id(first)
    press(second, "Run again")
    expect(first.locator("#job-list .badge")).to_have_text(["Done", "Done"])

    press(first, "Log out", within="#account")
    expect(first.get_by_role("heading", name="You are logged out")).to_be_visible()
    assert first.context.cookies() == []
    press(first, "Continue with a new ID", within="#gate")
    expect(first.locator("#welcome")).to_be_visible()
    expect(first.get_by_label("URLs")).to_have_value("")
    assert site.origin not in first.content() + first.evaluate("JSON.stringify(localStorage)")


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

        invite.fill("open-sesame-please")
        invite.press("Enter")
        expect(tab.get_by_label("URLs")).to_be_focused()
        assert client_id(tab) in service.admin.get("listclients.json").text
