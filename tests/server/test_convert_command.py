import json
import tomllib

import pytest

from commands import run_command
from deniable_analysis import load_survey
from workbooks import workbook


@pytest.fixture
def convert(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    survey = "type | name | label\nrange | stress | Stress?\ntext | why | Why?"
    (tmp_path / "form.xlsx").write_bytes(workbook(survey=survey))
    return lambda *arguments: run_command("convert", *arguments)


def test_the_survey_goes_to_standard_output_and_the_notes_beside_it(convert):
    result = convert("form.xlsx")
    assert 'survey, row 3: "why" left out: free text' in result.stderr
    as_json = json.loads(convert("form.xlsx", "--json").stdout)
    assert as_json["document"] == tomllib.loads(result.stdout)
    assert [note["row"] for note in as_json["notes"]] == [3]


def test_an_edited_survey_file_is_replaced_only_on_request(convert):
    assert convert("--starter", "substance-use", "--out", "survey.toml").exit_code == 0
    assert "add --force" in convert("form.xlsx", "--out", "survey.toml").stderr
    assert load_survey("survey.toml").id == "substance-use"
    convert("form.xlsx", "--out", "survey.toml", "--force")
    assert load_survey("survey.toml").id == "form"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [([], "give an XLSForm"), (["none.xlsx"], "No such file"), (["form.xlsx", "--out", "a.csv"], ".toml")],
)
def test_bad_arguments_get_a_message(convert, arguments, message):
    result = convert(*arguments)
    assert result.exit_code != 0
    assert message in result.stderr
