"""An example survey, filled with simulated respondents whose true answers are known."""

from importlib.resources import files

import numpy as np

from deniable_analysis.randomize import randomize_table
from deniable_analysis.survey_file import parse_document
from deniable_client.questions import NO, YES

from ..store import Store, StoredSurvey
from . import documents

TRUE_SHARES = {"cheated": 0.3, "stimulants": 0.12, "harassed": 0.2}


def add_demo_survey(store: Store, respondents: int) -> StoredSurvey:
    """Its `truth` is each answer's share among the simulated respondents, as question -> answer -> share."""
    document = parse_document(files(__package__).joinpath("demo.toml").read_bytes(), "the demo")
    design = documents.design(document)
    shuffled = np.random.default_rng().permutation
    answers = {
        name: shuffled(respondents) < round(share * respondents) for name, share in TRUE_SHARES.items()
    }
    truth = {name: {YES: float(yes.mean()), NO: float((~yes).mean())} for name, yes in answers.items()}
    survey = store.surveys.create(design.id, document, design, truth=truth)
    store.reports.add_table(survey.id, randomize_table(design, answers))
    return survey
