"""Login codes can be listed and withdrawn, through the API and the command."""

from spidersvc.server.clients import ClientRecord


def browser_with(service, code):
    browser = service.user()
    browser.ok("POST", "session.json", code=code)
    return browser


def works(user):
    return user.get("listjobs.json").status_code == 200


def test_a_withdrawn_code_ends_with_all_that_was_got_with_it(service, user):
    given, kept = (user.ok("POST", "addsecret.json") for _ in range(2))
    guest, own = browser_with(service, given["code"]), browser_with(service, kept["code"])
    spare = guest.ok("POST", "addsecret.json")
    listed = user.ok("GET", "listsecrets.json")["secrets"]
    assert [each["id"] for each in listed[1:]] == [given["id"], kept["id"], spare["id"]]
    assert [each["used"] for each in listed] == [True, True, True, False]
    assert [each["first"] and each["current"] for each in listed] == [True, False, False, False]

    with guest.events() as events:
        assert next(events)[0] == "ping"
        reply = user.ok("POST", "delsecret.json", id=given["id"])
        assert list(events) == []
    assert reply["withdrawn"] == [given["id"], spare["id"]]
    assert not works(guest)
    for ended in given, spare:
        assert not works(service.user(user.id, ended["secret"]))
    assert works(user)
    assert works(own)


def test_nobody_is_locked_out_or_withdraws_for_another_client(service, user):
    (first,) = user.ok("GET", "listsecrets.json")["secrets"]
    assert user.post("delsecret.json", data={"id": first["id"]}).status_code == 409
    assert service.register().post("delsecret.json", data={"id": first["id"]}).status_code == 404

    code = user.ok("POST", "addsecret.json")["code"]
    here, there = browser_with(service, code), browser_with(service, code)
    here.ok("POST", "delsecret.json", id="all")
    assert (works(here), works(there), works(user)) == (True, False, False)


def test_a_code_of_format_version_1_ends_the_sessions_that_may_come_from_it():
    hashes = {"a": "secret", "b": "session", "c": "secret", "d": "unused"}
    client = ClientRecord("id", 1.0, hashes, "whsec_")
    assert client.first == "a"
    assert client.descendants("c") == {"b", "c"}
