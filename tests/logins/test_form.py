"""Filling in a site's own log-in form."""

import pytest

from tests.support.commands import Result, run
from tests.support.intranet import FORM, PASSWORD, Intranet, written_in
from tests.support.site import redirect

pytestmark = pytest.mark.usefixtures("has_browser")


def test_a_refused_password_is_not_tried_again_and_a_retry_asks_for_another(serve, tmp_path):
    site = serve(intranet := Intranet())
    login = "--login-page", site.url("/login"), "--login-user", "ann", "--keep-pages"
    words = site.url(), "-k", "tea", *login, "--out", tmp_path, "-s", "LOG_LEVEL=DEBUG"
    result = Result(run("spidersvc", "links", *words, input="hunter9\n"), tmp_path)
    assert (result.summary["verdict"], list(result.summary["gaps"])) == ("unknown", ["login"])
    assert "did not take the name and password" in result.rows[0]["detail"]
    assert len(intranet.tries) == 1 and set(site.log.paths) == {"/login"}

    env = {"SPIDERSVC_LOGIN_PASSWORD": PASSWORD}
    retried = run("spidersvc", "retry", tmp_path, "-s", "LOG_LEVEL=DEBUG", env=env)
    assert [result.summary[name] for name in ("login", "matches", "gaps")] == ["accepted", 3, {}]
    assert len(intranet.tries) == 2
    assert "hunter" not in written_in(tmp_path) + result.process.stderr + retried.stderr


def test_the_password_goes_to_no_host_that_was_not_named(serve, crawl):
    other = serve({"*": FORM}, host="127.0.0.2")
    site = serve({"/": FORM, "/login": redirect(other.url("/login"), 307)})
    env = {"SPIDERSVC_LOGIN_PASSWORD": PASSWORD}
    result = crawl("search", urls=site.url(), keyword="tea", login_user="ann", env=env)
    assert other.log.visits == [] and other.origin in result.rows[0]["detail"]


def test_the_password_goes_over_http_only_to_a_site_listed_so():
    words = "https://127.0.0.1:9", "--login-page=http://127.0.0.1:9/login", "--login-user=ann"
    process = run("spidersvc", "links", *words, "--login-password=hunter2")
    assert process.returncode == 2 and "http only if" in process.stderr


APP = """<main></main><script>
const main = document.querySelector("main");
async function show() {
  const answer = await fetch("/api/notes", {headers: {Authorization: localStorage.token}});
  main.textContent = await answer.text();
}
function ask(field, then) {
  main.innerHTML = `<input ${field}><button>Show</button><button>Continue</button>`;
  main.lastChild.onclick = () => then(main.firstChild.value);
}
if (localStorage.token) show();
else ask("autocomplete=username", (name) => ask("type=password", async (word) => {
  const answer = await fetch("/api/door", {method: "POST", body: `${name}:${word}`});
  localStorage.token = await answer.text();
  show();
}));
</script>"""


def test_a_scripts_form_in_two_steps_with_a_token_in_storage(serve, crawl):
    def notes(visit):
        return "Members drink tea all day." * (visit.headers["authorization"] == "hunter7")

    def door(visit):
        return "hunter7" * (visit.body.decode() == f"ann:{PASSWORD}")

    site = serve({"/": APP, "/api/notes": notes, "/api/door": door})
    login = {"login_user": "ann", "login_password": PASSWORD}
    summary = crawl("search", urls=site.url(), keyword="tea", **login).summary
    assert (summary["matches"], summary["login"]) == (1, "accepted")
