import io
import json

import pytest

from deniable_server.app import MAX_BODY_BYTES
from deniable_server.store import Unavailable
from surveys import document, question

ALL = "/api/v1/surveys"
CAMPUS = f"{ALL}/campus"
BROKEN_FILES = {
    "not valid TOML": 'id = "new\n',
    "not valid JSON": '{"id": "new",',
    "not UTF-8": 'id = "new"'.encode("utf-16"),
    "nested too deeply": '{"id": ' + "[" * 100_000,
    "appears twice": '{"id": "new", "id": "other"}',
    "id goes into the link": json.dumps(document(id="../new")),
    'did you mean "title"': json.dumps(document(id="new", titel="x")),
    "epsilon must be above 0": json.dumps(document(question("q", epsilon=0), id="new")),
    "epsilon must be a finite number": json.dumps(document(question("q", epsilon=float("nan")), id="new")),
    "advantage": json.dumps(document(question("q", advantage=0.5), id="new")),
    "control characters": json.dumps(document(id="new", title="\ud800")),
    "unknown key": json.dumps(document(id="new", **{"\ud800": 1})),
}
BAD_REQUESTS = [
    ("GET", "/estimates?grup=north", None, 400, 'did you mean "group"'),
    ("GET", "/estimates?group=north", None, 400, "has no groups"),
    ("GET", "/estimates?by=group", None, 400, "has no groups"),
    ("GET", "/estimates?table=pie", None, 400, "use one of"),
    ("GET", "/estimates?level=0.5", None, 400, "quantiles"),
    ("GET", "/estimates?confidence=0.9&confidence=0.8", None, 400, "one value"),
    *(
        ("GET", f"/estimates?confidence={c}", None, 400, "confidence")
        for c in ("95", "0", "1", "nan", "high")
    ),
    ("GET", "/estimates?table=quantiles&confidence=0.9999999999999999", None, 400, "confidence"),
    ("GET", "/estimates.csv?table=cumulative", None, 400, "is for scales"),
    ("GET", "/estimates.pdf", None, 400, 'unknown format "pdf"'),
    ("GET", "/reports.csv?group=north", None, 400, "has no groups"),
    ("GET", "/trend?group=north", None, 400, "has no groups"),
    ("GET", "/explanation?respondents=0", None, 400, "respondents"),
    ("GET", "-not/estimates", None, 404, 'no survey "campus-not"'),
    ("GET", "/nothing", None, 404, "nothing at this address"),
    ("PUT", "", None, 405, "does not take PUT"),
    ("PATCH", "", "{", 400, "JSON"),
    ("PATCH", "", "[]", 400, "object"),
    ("PATCH", "", '{"max_reports": 0}', 400, "max_reports"),
    ("PATCH", "", '{"max_reports": true}', 400, "max_reports"),
    ("PATCH", "", '{"public_results": "false"}', 400, "public_results"),
    ("PATCH", "", '{"closes_at": "2999-01-01T00:00:00"}', 400, "timezone"),
    ("PATCH", "", '{"closes_at": "9999-12-31T23:59:59-12:00"}', 400, "year"),
    ("PATCH", "", '{"cap": 5}', 400, "cap"),
    ("POST", "/invitations", "{}", 400, "count"),
    ("POST", "/waves", '{"id": "campus"}', 409, "already a survey"),
]


@pytest.mark.parametrize(("cause", "content"), BROKEN_FILES.items(), ids=BROKEN_FILES)
def test_a_broken_survey_file_is_refused_with_its_cause(owner, cause, content):
    for path in (f"{ALL}?state=open", "/api/v1/check"):
        response = owner.post(path, data=content)
        assert response.status_code == 400
        assert cause in response.json["message"]
    assert owner.get(ALL).json == []


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ({"title": "No id"}, "needs an id"),
        ({"id": "new", "title": "\ud800"}, "broken Unicode"),
        ({"id": "new", "questions": json.loads("[" * 50 + "]" * 50)}, "nest at most"),
    ],
)
def test_even_a_draft_has_limits(owner, content, cause):
    assert cause in owner.post(ALL, data=json.dumps(content)).json["message"]
    assert owner.get(ALL).json == []


@pytest.mark.parametrize(("method", "path", "body", "status", "cause"), BAD_REQUESTS)
def test_a_bad_request_names_its_cause_and_changes_nothing(site, owner, method, path, body, status, cause):
    site.open()
    before = site.dump()
    response = owner.open(CAMPUS + path, method=method, data=body)
    assert (response.status_code, list(response.json)) == (status, ["error", "message"])
    assert cause in response.json["message"]
    assert site.dump() == before


def test_a_bad_report_is_refused_and_not_counted(site, owner, anyone):
    good = site.open().randomize({"cheated": True}).to_dict()
    bodies = [
        json.dumps(good | change) for change in ({"bits": "ff"}, {"design": "0" * 32}, {"id": "x" * 10**6})
    ]
    responses = [anyone.post(f"{CAMPUS}/reports", data=body) for body in ("{", *bodies)]
    assert [own.json["error"] for own in responses] == [
        *["invalid_report"] * 2,
        "design_mismatch",
        "too_large",
    ]
    assert owner.get(f"{CAMPUS}/status").json["reports"] == 0


def test_an_oversized_body_is_refused_and_never_cut_to_fit(owner):
    content = b'id = "new"\n' + b"#" * MAX_BODY_BYTES
    assert owner.post(ALL, data=content).json["error"] == "too_large"
    chunked = {"wsgi.input": io.BytesIO(content), "wsgi.input_terminated": True}
    response = owner.post(ALL, headers={"Transfer-Encoding": "chunked"}, environ_overrides=chunked)
    assert "at most 2 MiB" in response.json["message"]
    assert owner.get(ALL).json == []


@pytest.mark.parametrize("path", ["/healthz", CAMPUS, f"{CAMPUS}/estimates", "/s/campus", "/surveys/campus"])
def test_an_unavailable_database_gives_503(site, monkeypatch, path):
    site.open()
    browser = site.browser(site.owner)

    def fail(*_):
        raise Unavailable("the database is locked")

    with monkeypatch.context() as patch:
        patch.setattr(site.store.database, "read", fail)
        response = browser.get(path)
    assert (response.status_code, response.headers["Retry-After"]) == (503, "1")
    assert "database is locked" in response.text
    assert browser.get(path).status_code == 200


def test_a_fault_is_logged_and_shows_no_details(site, owner, monkeypatch, caplog):
    monkeypatch.setattr(site.store.surveys, "all", lambda: {}["inner detail"])
    response = owner.get(ALL)
    assert (response.status_code, response.json["error"]) == (500, "internal_server_error")
    assert "inner detail" in caplog.text
    assert "inner detail" not in response.text


def test_a_page_error_is_a_page_that_escapes_what_it_quotes(site):
    response = site.browser(site.owner).get("/surveys/<img src=x>")
    assert (response.status_code, response.mimetype) == (404, "text/html")
    assert "&lt;img" in response.text
    assert "<img src=x" not in response.text
