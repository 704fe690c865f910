import stat

import pytest

from tests.support.commands import wait_for
from tests.support.service import Service, held_job

FETCH = {"X-Requested-With": "fetch"}


def test_secrets_are_stored_hashed_in_a_private_folder(service, user):
    assert service.files_with(user.id)
    assert not service.files_with(user.secret)
    for path in [service.data, *service.data.iterdir()]:
        assert not stat.S_IMODE(path.stat().st_mode) & 0o077, path


@pytest.mark.parametrize(
    "call",
    [
        "GET listjobs.json",
        "GET status.json",
        "GET daemonstatus.json",
        "GET listprojects.json",
        "GET listspiders.json",
        "GET listversions.json",
        "GET rows.json",
        "GET arguments.json",
        "GET events",
        "GET results/a/summary.json",
        "DELETE results/a",
        "POST schedule.json",
        "POST readlist.json",
        "POST cancel.json",
        "POST addsecret.json",
        "GET metrics",
    ],
)
def test_calls_need_credentials(service, user, call):
    for stranger in (service.user(), service.user(user.id, "wrong")):
        reply = stranger.request(*call.split())
        assert (reply.status_code, reply.json()["status"]) == (401, "error")
        assert reply.headers["WWW-Authenticate"].startswith("Basic")


@pytest.mark.parametrize(
    "call",
    [
        "POST addversion.json",
        "POST delversion.json",
        "POST delproject.json",
        "POST revoke.json",
        "GET listclients.json",
        "GET metrics",
    ],
)
def test_admin_calls_are_refused_to_clients(user, call):
    assert user.request(*call.split()).status_code == 403


def test_the_page_gets_no_password_dialog(service):
    for headers in (FETCH, {"Accept": "text/event-stream"}, {"Sec-Fetch-Site": "same-origin"}):
        reply = service.user().get("events", headers=headers)
        assert reply.status_code == 401
        assert "WWW-Authenticate" not in reply.headers


def test_a_session_from_registering_to_logging_out(service):
    browser = service.user()
    assert browser.ok("GET", "session.json")["client"] is None
    reply = browser.post("register.json", data={"session": "true"})
    assert "HttpOnly" in reply.headers["Set-Cookie"]
    assert "SameSite=strict" in reply.headers["Set-Cookie"]
    assert browser.ok("GET", "session.json")["client"] == reply.json()["client"]
    stolen = service.user()
    stolen.cookies.update(browser.cookies.copy())
    assert not service.files_with(next(iter(browser.cookies)).value.partition(".")[2])

    with stolen.events() as events:
        assert next(events)[0] == "ping"
        browser.ok("DELETE", "session.json")
        assert list(events) == []
    assert not browser.cookies
    assert stolen.get("listjobs.json").status_code == 401
    assert service.user(reply.json()["client"], reply.json()["secret"]).get("listjobs.json").ok


def test_a_code_carries_the_login_elsewhere(service, user):
    code = user.ok("POST", "addsecret.json")["code"]
    browser = service.user()
    assert browser.ok("POST", "session.json", code=f" {code}\n")["client"] == user.id
    assert browser.get("listjobs.json").ok
    assert service.user(*code.split(":")).get("listjobs.json").ok
    assert user.get("listjobs.json").ok
    for wrong in (code + "0", "nonsense", ":".join(service.admin.auth)):
        reply = service.user().post("session.json", data={"code": wrong})
        assert (reply.status_code, reply.json()["argument"]) == (401, "code")


def test_revoking_ends_logins_streams_jobs_and_data(service, serve):
    user = service.register()
    _, site, _ = held_job(user, serve, "127.0.5.1")
    listed = {each["id"]: each for each in service.admin.ok("GET", "listclients.json")["clients"]}
    assert listed[user.id]["running"] == 1

    with user.events() as events:
        service.admin.ok("POST", "revoke.json", client=user.id)
        assert "done" not in [name for name, _ in events]
    assert user.get("listjobs.json").status_code == 401
    wait_for(lambda: not service.admin.ok("GET", "listjobs.json", client=user.id)["running"])
    wait_for(lambda: not service.files_with(site.origin))


def test_a_request_through_a_proxy_needs_the_invite_code(service):
    proxied = {"X-Forwarded-For": "203.0.113.9"}
    reply = service.user().post("register.json", headers=proxied)
    assert (reply.status_code, reply.json()["argument"]) == (403, "invite")
    invite = (service.data / "invite-code").read_text()
    assert service.user().post("register.json", headers=proxied, data={"invite": invite}).ok


def test_a_public_service_limits_registrations_and_guesses(tmp_path):
    options = ("--host-name", "crawl.example.org", "--max-registrations", 2, "--max-clients", 3)
    with Service(tmp_path, *options, env={"SPIDERSVC_ADMIN_PASSWORD": ""}) as service:
        invite = (service.data / "invite-code").read_text().strip()
        admin = service.user("admin", (service.data / "admin-password").read_text().strip())
        assert admin.get("listclients.json").ok
        assert admin.secret not in service.log.read_text()
        assert service.user().ok("GET", "session.json")["invite_required"]

        def register(invite, address):
            headers = {"X-Forwarded-For": address, "Host": "crawl.example.org"}
            reply = service.user().post("register.json", data={"invite": invite}, headers=headers)
            return reply.status_code

        assert [register(invite, "192.0.2.1") for _ in range(3)] == [200, 200, 429]
        assert [register(invite, "192.0.2.2") for _ in range(2)] == [200, 429]
        assert register(None, "192.0.2.3") == 403
        guesses = [register("wrong", "192.0.2.3") for _ in range(62)]
        assert guesses[0] == 403
        assert 429 in guesses
