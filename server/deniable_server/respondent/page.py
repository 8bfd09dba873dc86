"""The survey page. It holds the design and no inputs: the script makes those."""

import gzip
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

from flask import Response, render_template, request

from deniable_client import Survey
from deniable_client.questions import translate

from .script import TRANSLATIONS, integrity_of, page_script


def render_survey_page(survey: Survey, *, preview: bool = False, closed: bool = False) -> Response:
    """A preview stores and sends nothing, and the collector's own pages may frame it.

    A closed survey's page still runs, to tell a device with a saved report what became of it.
    """
    languages = [*survey.document["languages"], request.args.get("lang", "")]
    translations = sorted(TRANSLATIONS.intersection(tag.partition("-")[0].lower() for tag in languages))
    code = page_script(translations)
    query = urlencode({"lang": translations, "v": code.version}, doseq=True)
    # Relative, so that the page works under whatever prefix a proxy gives it.
    root = "../" * (request.path.count("/") - 1)
    return _render(
        410 if closed else 200,
        [
            "script-src 'self'",
            *([] if preview else ["connect-src 'self'"]),
            f"frame-ancestors '{'self' if preview else 'none'}'",
        ],
        title=survey.title,
        language=languages[0],
        notice="This survey is closed." if closed else None,
        settings={
            "design": survey.to_json(),
            "preview": preview,
            "closed": closed,
        },
        support=translate(survey.document.get("support", {})),
        script_url=f"{root}survey-page.js?{query}",
        integrity=code.integrity,
    )


def render_missing_page() -> Response:
    notice = "Check that you copied the whole link, or ask the person who sent it."
    return _render(404, ["frame-ancestors 'none'"], title="Survey not found", language="en", notice=notice)


def _render(status: int, directives: list[str], **values: Any) -> Response:
    style = render_template("respondent/page.css")
    html = render_template("respondent/page.html", style=style, **values).encode()
    response = compressed(html, {"gzip": gzip.compress(html, 6)}, "text/html")
    response.status_code = status
    response.headers["Content-Security-Policy"] = "; ".join(
        [
            "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:",
            f"style-src '{integrity_of(style.encode())}'",
            *directives,
        ]
    )
    # Looking up a support link ahead of time would tell a third party that the page is open.
    response.headers["X-DNS-Prefetch-Control"] = "off"
    return response


def compressed(plain: bytes, encodings: Mapping[str, bytes], mimetype: str) -> Response:
    if name := request.accept_encodings.best_match(encodings):
        response = Response(encodings[name], mimetype=mimetype, headers={"Content-Encoding": name})
    else:
        response = Response(plain, mimetype=mimetype)
    response.vary.add("Accept-Encoding")
    return response
