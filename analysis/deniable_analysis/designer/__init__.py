"""Choose a survey's design and publish it."""

import hashlib
import json
import os
from typing import Any

from deniable_client import Survey
from deniable_client.design import revealed_by
from deniable_client.errors import InvalidInput

from ..survey_file import SurveySpec, read_spec
from ..weights import epsilon_of, ratio_for


def load_survey(path: str | os.PathLike[str]) -> Survey:
    """Read a survey file and choose its design. The same file always gives the same design."""
    return design_survey(read_spec(path))


def design_survey(spec: SurveySpec) -> Survey:
    sources = revealed_by(spec.variables)
    blocks = []
    for variable in spec.variables.values():
        ratio = spec.pins.get(variable.question.id)
        if ratio is None:
            shares = []
            for source in sources[variable.id]:
                paid = [
                    spec.pins.get(v.question.id) for v in spec.variables.values() if source in sources[v.id]
                ]
                left = spec.epsilon_per_answer - sum(epsilon_of(pin) for pin in paid if pin)
                shares.append(left / paid.count(None))
            ratio = ratio_for(min(shares))
        picks = max(1, round(len(variable.values) / (ratio + 1)))
        blocks.append({"variables": [variable.id], "picks": picks, "weights": [*ratio.as_integer_ratio()]})
    survey = publish(spec, blocks, [{"weight": 1, "blocks": list(range(len(blocks)))}])
    if survey.epsilon_total > spec.epsilon_total + 1e-11:
        raise InvalidInput(f"{spec.source}: these questions need epsilon_total = {survey.epsilon_total:.4g}")
    return survey


def publish(spec: SurveySpec, blocks: list[dict[str, Any]], forms: list[dict[str, Any]]) -> Survey:
    """Join content and design under a digest of both."""
    document = {**spec.content, "blocks": blocks, "forms": forms}
    digest = hashlib.sha256(json.dumps(document, sort_keys=True).encode()).hexdigest()[:32]
    return Survey(document | {"digest": digest})
