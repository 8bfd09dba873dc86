import os
import re

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from deniable_server.api.openapi import document as openapi_document
from deniable_server.service import surveys
from surveys import EVERY_TYPE, document

CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
OPERATIONS = [(method, path) for path, item in openapi_document()["paths"].items() for method in item]
# Set this variable for a deeper search.
EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 25))


def test_the_document_is_valid_openapi(anyone):
    served = anyone.get("/api/v1/openapi.json").json
    schemathesis.openapi.from_dict(served).validate()
    names = [entry["operationId"] for item in served["paths"].values() for entry in item.values()]
    assert len(set(names)) == len(names)


def test_the_document_and_the_url_map_have_the_same_routes(site):
    routes = {
        (method, rule.rule)
        for rule in site.app.url_map.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
        if not rule.endpoint.startswith(("console.", "respondent."))
    }
    addresses = site.app.url_map.bind("localhost")
    described = {
        (method.upper(), addresses.match(re.sub("{.*?}", "x", path), method, return_rule=True)[0].rule)
        for method, path in OPERATIONS
    }
    assert described == routes


def test_the_document_says_truly_which_routes_need_a_token(site, anyone):
    site.open()
    for method, path in OPERATIONS:
        entry = openapi_document()["paths"][path][method]
        refused = anyone.open(re.sub("{.*?}", "campus", path), method=method).status_code == 401
        assert refused == bool(entry["security"]), path


@pytest.fixture(scope="module")
def prepared(shared_site):
    """A survey in each state, so that requests get past "no such survey"."""
    site = shared_site
    site.restore(site.start)
    shape = {"groups": ["north", "south"], "epsilon_total": 30}
    survey = site.open(*EVERY_TYPE, **shape)
    answers = {"cheated": True, "how": "notes", "faculty": "a", "stress": 2, "used": ["alcohol"], "hours": 3}
    site.fill(survey, {name: [answer] * 40 for name, answer in answers.items()}, ["north", "south"] * 20)
    site.open(id="invited", access="invitation")
    site.open(id="closed")
    site.store.surveys.close("closed")
    surveys.create_draft(site.store, document(id="draft"))
    surveys.create_draft(site.store, {"id": "broken"})
    yield (
        (snapshot := site.snapshot()),
        schemathesis.openapi.from_wsgi("/api/v1/openapi.json", site.app),
        survey,
    )
    snapshot.close()


@pytest.mark.parametrize(("method", "path"), OPERATIONS)
def test_schemathesis_finds_no_server_error(prepared, site, method, path):
    snapshot, schema, survey = prepared
    site.restore(snapshot)
    operation = schema[path][method]
    cases = st.one_of(operation.as_strategy(generation_mode=mode) for mode in GenerationMode)
    ids = st.sampled_from(["campus", "invited", "closed", "draft", "broken", None])
    names = st.sampled_from([*survey.variables, "group"])

    @settings(
        derandomize=True,
        deadline=None,
        max_examples=EXAMPLES,
        suppress_health_check=list(HealthCheck),
        phases=[Phase.generate],
    )
    @given(cases, ids, st.lists(names, min_size=2, max_size=3), st.sampled_from(["north", None]))
    def fuzz(case, survey_id, questions, group):
        # Made-up names would hardly ever be those of a real survey, question or group.
        if survey_id and "survey_id" in (case.path_parameters or {}):
            case.path_parameters["survey_id"] = survey_id
            for name, value in {"question": questions, "group": group}.items():
                if isinstance(case.query, dict) and name in case.query:
                    case.query[name] = value or ""
        case.call_and_validate(headers={"Authorization": f"Bearer {site.owner}"}, checks=CHECKS)

    fuzz()
