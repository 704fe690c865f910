import hashlib
import hmac
import json
from base64 import b64decode, b64encode

from tests.support.commands import wait_for
from tests.support.proxy import self_signed
from tests.support.service import Gate, Service
from tests.support.site import Reply, redirect

JOB = {"urls": "ftp://x/", "keyword": "oolong"}


def is_signed(visit, user):
    key = b64decode(user.ok("GET", "session.json")["webhook_secret"].removeprefix("whsec_"))
    text = f"{visit.headers['webhook-id']}.{visit.headers['webhook-timestamp']}.".encode()
    signature = b64encode(hmac.new(key, text + visit.body, hashlib.sha256).digest()).decode()
    return visit.headers["webhook-signature"] == f"v1,{signature}"


def settled(user, job):
    return user.until(job, lambda status: status["webhook"]["state"] != "pending")["webhook"]


def test_a_signed_notice_is_sent_until_it_is_taken(service, user, serve):
    replies = iter([redirect("/elsewhere", 307)])
    hook = serve({"/hook?token=sesame": lambda _: next(replies, Reply(status=204))})
    url = hook.url("/hook?token=sesame").replace("//", "//ann:p%40ss@")
    job = user.schedule(urls=serve({"/": "tea"}).url(), keyword="tea", webhook=url)
    assert settled(user, job) == {"state": "delivered", "attempts": 2, "error": None}

    first, second = hook.log.visits
    assert first.headers["webhook-id"] == second.headers["webhook-id"]
    assert is_signed(second, user)
    assert not is_signed(second, service.register())
    assert second.headers["authorization"] == "Basic " + b64encode(b"ann:p@ss").decode()
    notice = json.loads(second.body)
    assert (notice["type"], notice["data"]["id"]) == ("job.done", job)
    assert (notice["data"]["outcome"], notice["data"]["args"]) == ("succeeded", {})
    assert "sesame" not in user.get("listjobs.json").text
    wait_for(lambda: not service.files_with("sesame"))


def test_a_notice_outlives_the_receipt_and_a_restart(tmp_path, serve):
    gate = Gate()
    hook = serve({"/": gate})
    with Service(tmp_path) as service:
        user = service.register()
        job = user.schedule(**JOB, webhook=hook.url())
        gate.reached()
        assert user.delete(f"results/{job}").ok
        assert not service.files_with("oolong")
        service.kill()
        gate.open()
        service.start()
        assert settled(user, job)["state"] == "delivered"
        first, second = gate.visits
        assert first.body == second.body
        assert is_signed(second, user)


def test_the_address_guard_holds_for_webhooks(tmp_path, serve):
    hook = serve({"/": "thanks"})
    with Service(tmp_path, allow=None) as service:
        user = service.register()
        for host in ("127.0.0.1", "2130706433", "[::ffff:127.0.0.1]"):
            reply = user.try_schedule(**JOB, webhook=f"http://{host}:{hook.port}/")
            assert (reply.status_code, reply.json()["argument"]) == (400, "webhook")
        end = settled(user, user.schedule(**JOB, webhook=f"http://localhost:{hook.port}/"))
    assert (end["state"], end["attempts"]) == ("failed", 1)
    assert "--allow-network" in end["error"]
    assert not hook.log.connections


def test_https_hooks_need_the_right_certificate(tmp_path, serve):
    context, certificate = self_signed(tmp_path, "localhost")
    hook = serve({"*": "thanks"}, tls=context)
    with Service(tmp_path, env={"SSL_CERT_FILE": certificate}) as service:
        user = service.register()
        wrong = user.schedule(**JOB, webhook=hook.url("/wrong"))
        right = user.schedule(**JOB, webhook=f"https://localhost:{hook.port}/right")
        assert settled(user, right)["state"] == "delivered"
        tried = user.until(wrong, lambda status: status["webhook"]["attempts"])
    assert "certificate" in tried["webhook"]["error"]
    assert hook.log.paths == ["/right"]
