"""What respondents load: the survey page and the script. Neither sets a cookie."""

from flask import Blueprint, Response, request

from .page import compressed, render_survey_page
from .script import script

__all__ = ["blueprint", "render_survey_page", "script"]

blueprint = Blueprint("respondent", __name__)


@blueprint.get("/deniable.js")
def client_script() -> Response:
    code = script()
    response = compressed(code.plain, code.gzipped, "text/javascript")
    is_versioned = request.args.get("v") == code.version
    response.headers["Cache-Control"] = "max-age=31536000, immutable" if is_versioned else "no-cache"
    response.set_etag(code.version, weak=True)
    response.make_conditional(request)
    return response
