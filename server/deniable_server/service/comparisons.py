"""Results that need the reports themselves, and not only their counts."""

from collections.abc import Sequence
from typing import Literal

from deniable_analysis.inference.crosstabs import crosstab
from deniable_analysis.inference.differences import compare
from deniable_analysis.report_table import ReportTable
from deniable_analysis.text_table import Result
from deniable_client import InvalidInput

from ..access import Actor
from ..store import Store
from .surveys import waves

CrossTableName = Literal["shares", "conditional", "independence", "correlation"]


def cross_table(
    store: Store,
    survey_id: str,
    questions: Sequence[str],
    name: CrossTableName = "shares",
    *,
    group: str | None = None,
    confidence: float = 0.95,
) -> Result:
    table = crosstab(_reports(store, survey_id, group), *questions, confidence=confidence)
    others = {
        "conditional": table.conditional,
        "independence": table.independence,
        "correlation": table.correlation,
    }
    return table if name == "shares" else others[name]()


def differences(
    store: Store,
    actor: Actor,
    survey_id: str,
    between: Literal["groups", "waves"],
    questions: Sequence[str] = (),
    *,
    reference: str | None = None,
    confidence: float = 0.95,
    simultaneous: bool = False,
) -> Result:
    """Between this survey's groups, or between the opened waves of its series that the actor may read."""
    data: ReportTable | dict[str, ReportTable]
    if between == "waves":
        opened = (wave.id for wave in waves(store, actor, survey_id) if wave.state != "draft")
        data = {name: store.reports.load(name) for name in opened}
    elif store.surveys.get(survey_id).design.groups:
        data = store.reports.load(survey_id)
    else:
        raise InvalidInput(f'survey "{survey_id}" has no groups')
    return compare(data, *questions, reference=reference, confidence=confidence, simultaneous=simultaneous)


def _reports(store: Store, survey_id: str, group: str | None) -> ReportTable:
    reports = store.reports.load(survey_id)
    return reports if group is None else reports.in_group(group)
