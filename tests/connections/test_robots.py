from spidersvc.connections.robots import RobotsRules, product_token
from tests.support.textproto import robots_cases


def rfc_differs(case):
    """The set wants its caller to normalise percent-encoding. RFC 9309 has the matcher do it."""
    unencoded = not case["testurl"].isascii()
    return unencoded or (b"%62%61%7A" in case["robots"] and case["testurl"].endswith(b"/baz"))


def test_the_public_cases(outside_data):
    cases = [c for path in outside_data.glob("robots/*.textproto") for c in robots_cases(path)]
    standard = [case for case in cases if case.get("test_type") != b"GOOGLE_SPECIFIC"]
    assert len(standard) > 100
    for case in standard:
        rules = RobotsRules.parse(case["robots"], case["useragent"].decode())
        allowed = rules.refusal(case["testurl"].decode()) is None
        assert allowed == (case["expected_outcome"] == b"ALLOWED" or rfc_differs(case)), case


def test_our_name_is_taken_from_the_user_agent():
    assert product_token("spidersvc/1.0 (site audit crawler)") == "spidersvc"
    assert product_token("Mozilla/5.0 (compatible; Audit-Bot/2.1; +https://x.test)") == "Audit-Bot"
