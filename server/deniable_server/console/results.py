"""The pages that show estimates: overall, by group, across waves and as a cross-table."""

from collections.abc import Callable
from typing import Any

from flask import Response, render_template, request
from flask.typing import ResponseReturnValue

from deniable_analysis.charts import Series, line_chart
from deniable_analysis.inference.sequences import confidence_sequence
from deniable_analysis.labels import is_mean, mean_range
from deniable_analysis.text_table import Row
from deniable_client import InvalidInput, Survey
from deniable_client.questions import Question, translate

from .. import context, guard
from ..guard import Permission, requires
from ..service import results as estimates_of
from ..service import surveys
from . import figures
from .pages import blueprint, go, page, survey_page

CONFIDENCES = (0.9, 0.95, 0.99)


@blueprint.get("/surveys/<survey_id>")
@requires(Permission.READ)
def results(survey_id: str) -> ResponseReturnValue:
    store = context.store()
    stored = store.surveys.get(survey_id)
    if stored.state == "draft":
        may_edit = guard.signed_in().may(Permission.MANAGE, survey_id)
        return go("questions" if may_edit else "ethics", survey_id=survey_id)
    survey, group = stored.design, request.args.get("group") or None
    anytime = request.args.get("intervals") == "anytime"

    def draw() -> dict[str, Any]:
        estimates = estimates_of.estimates(store, survey_id, group, _confidence())
        # The known truth is of all simulated respondents, not of one group.
        truth = (group is None and stored.truth) or {}
        tables = confidence_sequence(estimates.counts, _confidence()).tables if anytime else estimates
        cards = figures.cards(survey, tables, estimates.misfits(), truth, with_chebyshev=not anytime)
        further = {panel.table for card in cards for panel in card.panels}
        return {"n": estimates.counts.n, "cards": cards, "has_truth": bool(truth), "further_tables": further}

    return _live_page("overall", survey_id, draw, group=group, anytime=anytime)


@blueprint.get("/results/<survey_id>")
@requires(Permission.PUBLISHED)
def public_results(survey_id: str) -> ResponseReturnValue:
    store = context.store()
    estimates = estimates_of.estimates(store, survey_id)
    return page(
        "results/public",
        entry=surveys.summary(store, survey_id),
        survey=estimates.counts.survey,
        n=estimates.counts.n,
        cards=figures.cards(estimates.counts.survey, estimates, estimates.misfits(), {}),
        confidence=estimates.confidence,
    )


@blueprint.get("/surveys/<survey_id>/groups")
@requires(Permission.READ)
def groups(survey_id: str) -> ResponseReturnValue:
    survey = context.store().surveys.get(survey_id).design
    question = _chosen_question(survey)

    def draw() -> dict[str, Any]:
        by_answer: dict[tuple[str, str, str], list[tuple[str, Row]]] = {}
        for group, estimates in estimates_of.by_group(context.store(), survey_id, _confidence()).items():
            for label, row in figures.worth_showing(survey, estimates.of_question(question.id).rows()):
                entry = f"{group} (n = {row['n']:,})", row
                by_answer.setdefault((row["question"], row["answer"], label), []).append(entry)
        return {"panels": [figures.panel_of(survey, rows, key[2]) for key, rows in by_answer.items()]}

    return _live_page("groups", survey_id, draw, question=question, options=_question_options(survey))


@blueprint.get("/surveys/<survey_id>/trend")
@requires(Permission.READ)
def trend(survey_id: str) -> ResponseReturnValue:
    store, group = context.store(), request.args.get("group") or None
    survey = store.surveys.get(survey_id).design
    question = _chosen_question(survey)
    rows = estimates_of.trend(store, guard.signed_in(), survey_id, group, _confidence())
    designs = {name: store.surveys.get(name).design for name in {row["survey"] for row in rows}}
    own = [
        row for row in rows if row["survey"] == survey_id and row["question"].partition(".")[0] == question.id
    ]
    trends, asked_alike = [], True
    for label, wanted in figures.worth_showing(survey, own):
        waves = [
            row for row in rows if (row["question"], row["answer"]) == (wanted["question"], wanted["answer"])
        ]
        variable = survey.variables[wanted["question"]]
        asked_alike &= all(
            designs[row["survey"]].variables[variable.id].question == question for row in waves
        )
        names = [f"Wave {row['wave']}" for row in waves]
        series = Series(
            label, names, *([row[key] for row in waves] for key in ("estimate", "exact_low", "exact_high"))
        )
        is_share = not is_mean(variable, wanted["answer"])
        chart = line_chart(
            [series], title=label, percent=is_share, y_range=None if is_share else mean_range(variable)
        )
        labelled = [(f"{name} (n = {row['n']:,})", row) for name, row in zip(names, waves, strict=True)]
        trends.append((label, chart, figures.panel_of(survey, labelled)))
    return survey_page(
        "results/trend",
        survey_id,
        **filters(group=group, question=question, options=_question_options(survey)),
        trends=trends,
        asked_alike=asked_alike,
    )


def _live_page(name: str, survey_id: str, draw: Callable[[], dict[str, Any]], **values: Any) -> Response:
    """The whole page or, for its script, only the figures, and only if there are more reports than `seen`."""
    store = context.store()
    # Read before the figures, so that a report that comes in between is drawn next time.
    entry, values = surveys.summary(store, survey_id), filters(**values)
    if "seen" not in request.args:
        return survey_page(f"results/{name}", survey_id, seen=entry.reports, **values, **draw())
    if entry.state == "closed":
        return Response(status=205)
    if request.args["seen"] == str(entry.reports):
        return Response(status=204)
    survey = store.surveys.get(survey_id).design
    html = render_template(
        f"console/results/{name}_figures.html", entry=entry, survey=survey, **values, **draw()
    )
    return Response(html, headers={"Deniable-Seen": str(entry.reports)})


def filters(**values: Any) -> dict[str, Any]:
    levels = [(f"{level:g}", f"{100 * level:g}%") for level in sorted({*CONFIDENCES, _confidence()})]
    return {"confidence": _confidence(), "levels": levels, **values}


def _confidence() -> float:
    try:
        return float(request.args.get("confidence") or 0.95)
    except ValueError:
        raise InvalidInput("confidence must be a number such as 0.95") from None


def _chosen_question(survey: Survey) -> Question:
    wanted = request.args.get("question", survey.questions[0].id)
    for question in survey.questions:
        if question.id == wanted:
            return question
    raise InvalidInput(f'survey "{survey.id}" has no question "{wanted}"')


def _question_options(survey: Survey) -> list[tuple[str, str]]:
    return [(question.id, translate(question.text)) for question in survey.questions]
