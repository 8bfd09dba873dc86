import pytest

from deniable_server.service import tokens
from surveys import document

TOKENS = "/api/v1/tokens"


def names(client):
    return [token["name"] for token in client.get(TOKENS).json]


def test_a_token_is_shown_once_stored_hashed_and_revocable(site, owner):
    secret = owner.post(TOKENS, json={"name": " Lab 2 ü ", "role": "viewer"}).json["token"]
    viewer = site.client(secret)
    assert viewer.get("/api/v1/me").json == {"name": "Lab 2 ü", "role": "viewer", "survey": None}
    assert secret not in owner.get(TOKENS).text
    assert not any(secret.encode() in path.read_bytes() for path in site.path.parent.iterdir())
    assert owner.delete(f"{TOKENS}/Lab 2 ü").status_code == 204
    assert viewer.get("/api/v1/me").status_code == 401


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"name": "admin", "role": "viewer"}, "already a token"),
        *(
            ({"name": name, "role": "viewer"}, "needs a name")
            for name in (" ", "..", "a/b", "a\nb", "x" * 101)
        ),
        ({"name": "x", "role": "root"}, "use one of"),
        ({"name": "x", "role": "viewer", "survey": "nowhere"}, "no survey"),
        ({"name": "x", "role": "viewer", "survey": ""}, "no survey"),
        ({"name": "x", "role": "owner", "survey_id": "campus"}, "survey_id"),
    ],
)
def test_a_bad_request_makes_no_token(owner, body, cause):
    assert cause in owner.post(TOKENS, json=body).json["message"]
    assert names(owner) == ["admin"]


def test_a_limited_owner_cannot_widen_its_access(site, owner):
    site.open()
    site.open(id="other")
    site.holder("viewer", "other")
    limited = site.holder("owner", "campus")
    for role in ("owner", "viewer", "relay"):
        for survey in (None, "other", "not-there-yet", ""):
            assert limited.post(TOKENS, json={"name": "x", "role": role, "survey": survey}).status_code == 403
    assert limited.post(TOKENS, json={"name": "x", "role": "viewer", "survey": "campus"}).status_code == 201
    assert names(limited) == ["owner of campus", "x"]
    assert [limited.delete(f"{TOKENS}/{name}").status_code for name in ("admin", "viewer of other")] == [
        404
    ] * 2
    assert [survey["id"] for survey in limited.get("/api/v1/surveys").json] == ["campus"]
    assert len(names(owner)) == 4


def test_a_limited_token_does_not_pass_to_a_later_survey_of_the_same_id(site, owner):
    site.open()
    limited = site.holder("owner", "campus")
    limited.delete("/api/v1/surveys/campus?confirm=campus")
    site.open()
    assert limited.get("/api/v1/surveys/campus/estimates").status_code == 401


def test_a_limited_token_follows_a_renamed_draft(site, owner):
    owner.post("/api/v1/surveys", json=document())
    limited = site.holder("viewer", "campus")
    owner.post("/api/v1/surveys/campus/rename", json={"id": "renamed"})
    site.open()
    assert [survey["id"] for survey in limited.get("/api/v1/surveys").json] == ["renamed"]


def test_a_refusal_does_not_say_whether_a_survey_exists(site, anyone):
    site.open()
    site.open(id="other")
    for client in (anyone, site.holder("viewer", "campus")):
        real, made_up = (client.get(f"/api/v1/surveys/{name}/estimates") for name in ("other", "made-up"))
        assert real.status_code in (401, 403)
        assert (real.status_code, real.json) == (made_up.status_code, made_up.json)


def test_the_last_full_owner_cannot_lock_everyone_out(site, owner):
    site.open()
    site.holder("owner", "campus")
    assert owner.delete(f"{TOKENS}/admin").json["error"] == "last_owner"
    site.holder("owner")
    assert owner.delete(f"{TOKENS}/admin").status_code == 204


def test_a_fresh_server_says_how_to_get_the_first_token(site, anyone):
    assert not tokens.needs_first_owner(site.store)
    site.store.tokens.revoke("admin")
    site.holder("viewer")
    assert tokens.needs_first_owner(site.store)
    assert tokens.FIRST_OWNER_COMMAND in anyone.get("/sign-in").text


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer ", "Bearer wrong", "Bearer é", "Basic {}", "{}"])
def test_only_a_known_bearer_token_opens_the_api(site, anyone, header):
    response = anyone.get(TOKENS, headers={"Authorization": header.format(site.owner)})
    assert (response.status_code, response.headers["WWW-Authenticate"]) == (401, "Bearer")
