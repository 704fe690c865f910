"""The data folder of the first release. tests/upgrade checks that its jobs go on."""

import json
import sqlite3
from contextlib import closing

from tests.support.service import Service
from tests.upgrade.test_version_1 import saved_user, unpack


def test_old_jobs_lose_their_credentials_and_can_start_a_series(tmp_path):
    with unpack("service", tmp_path) as web:
        # As the first release stored a URL with credentials.
        for path in tmp_path.glob("data/jobs/*/arguments.json"):
            given = json.loads(path.read_bytes())
            given["urls"] = [url.replace("//", "//ann:sesame@", 1) for url in given["urls"]]
            path.write_text(json.dumps(given))
        with Service(tmp_path) as service:
            user = saved_user(service, tmp_path)
            assert "sesame" not in user.get("arguments.json?job=finished").text
            assert user.status("finished")["verdict"] == "found"
            assert user.wait("pending")["secrets"] == ["urls"]
            user.wait("running")
            assert any("authorization" in visit.headers for visit in web.log.visits)
            assert not service.files_with("sesame")

            (run,) = user.ok("POST", "series.json", name="old", job="finished")["runs"]
            assert (run["verdict"], run["matches"], run["passages"]) == ("found", 2, None)
    with closing(sqlite3.connect(service.data / "service.sqlite")) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (3,)
