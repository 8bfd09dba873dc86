"""Estimates from the running counts: overall, by group and across waves."""

from deniable_analysis.estimates import Estimates, estimate
from deniable_analysis.text_table import Row

from ..access import Actor
from ..store import Store
from .surveys import waves


def estimates(store: Store, survey_id: str, group: str | None = None, confidence: float = 0.95) -> Estimates:
    counts = store.reports.counts(survey_id, group)
    return estimate(counts.survey, counts, confidence)


def by_group(store: Store, survey_id: str, confidence: float = 0.95) -> dict[str, Estimates]:
    """Empty where the survey has no groups."""
    groups = store.reports.counts_by_group(survey_id)
    return {group: estimate(counts.survey, counts, confidence) for group, counts in groups.items()}


def trend(
    store: Store, actor: Actor, survey_id: str, group: str | None = None, confidence: float = 0.95
) -> list[Row]:
    """Result rows of each wave that has opened, led by `survey` and `wave`. Skips waves without the group."""
    opened = [wave for wave in waves(store, actor, survey_id) if wave.state != "draft"]
    having = [wave for wave in opened if group is None or group in wave.design.groups]
    if opened and not having:
        opened[-1].design.check_group(group)
    return [
        {"survey": wave.id, "wave": wave.wave, **row}
        for wave in having
        for row in estimates(store, wave.id, group, confidence).rows()
    ]
