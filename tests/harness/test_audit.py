import json

from hypothesis import given
from hypothesis import strategies as st

from scalecheck.kube.audit import AuditLog

LINES = [
    json.dumps(
        {"user": {"username": "u"}, "verb": "get", "requestURI": f"/{number}", "responseStatus": {"code": 200}}
    ).encode()
    + b"\n"
    for number in range(4)
]
WHOLE = b"".join(LINES)


@given(st.lists(st.integers(0, len(WHOLE)), min_size=1, max_size=6).map(sorted))
def test_a_log_may_be_read_at_any_point_of_its_writing(tmp_path_factory, cuts):
    path = tmp_path_factory.mktemp("audit") / "log"
    path.write_bytes(WHOLE[: cuts[0]])
    log = AuditLog(path)

    for cut in [*cuts, len(WHOLE)]:
        path.write_bytes(WHOLE[:cut])
        log.requests()

    begun_later = [f"/{number}" for number, line in enumerate(LINES) if WHOLE.index(line) >= cuts[0]]
    assert [request.resource for request in log.requests()] == begun_later


def test_a_list_in_pages_needs_only_one_watch(tmp_path):
    path = tmp_path / "log"
    path.touch()
    log = AuditLog(path)

    def arrive(verb, query):
        event = {"user": {"username": "u"}, "verb": verb, "objectRef": {"resource": "pods"}}
        with path.open("a") as file:
            print(json.dumps(event | {"requestURI": f"/api/v1/pods?{query}"}), file=file)
        return log.is_watching("u", "pods")

    steps = [("list", "limit=9"), ("list", "continue=a&limit=9"), ("watch", "watch=1"), ("list", "limit=9")]
    assert [arrive(*step) for step in steps] == [False, False, True, False]
