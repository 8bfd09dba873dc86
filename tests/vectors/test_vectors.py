"""The Python client against the shared vectors, and the JavaScript client against Python on new designs."""

import copy
import io
import json
import math
import os
import random
import re
import subprocess
from functools import reduce
from operator import getitem
from pathlib import Path

import pytest

from deniable_client import InvalidAnswer, InvalidDesign, Survey
from random_designs import observe, random_case, random_survey

HERE = Path(__file__).parent
VECTORS = {entry["name"]: entry for entry in json.loads((HERE / "reports.json").read_bytes())}
REFUSED = {entry["name"]: entry for entry in json.loads((HERE / "refused_designs.json").read_bytes())}


@pytest.mark.parametrize("name", VECTORS)
def test_the_same_random_bytes_give_the_same_report(name):
    vector = VECTORS[name]
    survey = Survey.from_json(json.dumps(vector["design"]))
    seen = observe(survey)
    assert (seen["cells"], seen["questions"]) == (vector["cells"], vector["questions"])
    assert survey.epsilon_total == pytest.approx(vector["epsilons"]["total"], abs=2e-12)
    assert survey.epsilons == pytest.approx(dict(vector["epsilons"]["answers"]), abs=2e-12)
    assert survey.question_epsilons == pytest.approx(dict(vector["epsilons"]["questions"]), abs=2e-12)
    for case in vector["cases"]:
        source = io.BytesIO(bytes.fromhex(case["random"]))
        assert (
            survey._randomize(case["answers"], case["form"], case["group"], source.read).to_json()
            == case["body"]
        )
        assert not source.read()
    for answers in vector["refused_answers"]:
        with pytest.raises(InvalidAnswer):
            survey.randomize(answers, group=survey.groups[0])


def test_the_two_coin_vectors_follow_from_the_protocol():
    vector = VECTORS["two coins"]
    assert vector["epsilons"]["total"] == pytest.approx(math.log(3))
    for case in vector["cases"]:
        is_lie = int(case["random"][:12], 16) % 4 == 3
        says_yes = (case["answers"]["cheated"] in (True, "yes")) != is_lie
        assert json.loads(case["body"])["bits"] == ("00" if says_yes else "80")


@pytest.mark.parametrize("name", REFUSED)
def test_a_doctored_design_is_refused(name):
    vector = REFUSED[name]
    design = copy.deepcopy(VECTORS[vector["design"]]["design"])
    for (*path, key), value in vector["changes"]:
        reduce(getitem, path, design)[key] = value
    with pytest.raises(InvalidDesign, match=re.escape(vector["error"]) or None):
        Survey.from_json(json.dumps(design))


def test_javascript_agrees_with_python_on_random_designs(tmp_path):
    source = random.Random(2)
    surveys = [random_survey(source) for _ in range(200)]
    entries = [
        {"name": str(number), **observe(survey), "refused_answers": []}
        | {"cases": [random_case(survey, source) for _ in range(8)]}
        for number, survey in enumerate(surveys)
    ]
    (file := tmp_path / "more.json").write_text(json.dumps(entries))
    run = subprocess.run(
        ["node", "--test-reporter=tap", HERE.parents[1] / "client/js/test/vectors.test.js"],
        env=os.environ | {"MORE_VECTORS": str(file)},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout[run.stdout.find("not ok") :][:4000] + run.stderr
    assert "report: 199" in run.stdout
