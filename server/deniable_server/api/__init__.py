"""The JSON API."""

from flask import Blueprint, Response

from .. import context
from ..guard import Permission, requires
from ..service import surveys

blueprint = Blueprint("api", __name__)


@blueprint.get("/api/v1/surveys/<survey_id>")
@requires(Permission.ANYONE)
def get_design(survey_id: str) -> Response:
    return Response(surveys.published(context.store(), survey_id).design_json, mimetype="application/json")


@blueprint.get("/healthz")
@requires(Permission.ANYONE)
def get_health() -> dict[str, str]:
    context.store().ping()
    return {"status": "ok"}
