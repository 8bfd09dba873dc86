import numpy as np
import pytest
from scipy.stats import binom

from deniable_analysis import (
    DesignByRow,
    ReportTable,
    cheater_detection,
    check_controls,
    check_design,
    fake_report_bounds,
    lie_detector,
    prevalence,
    read_study,
)
from deniable_client import InvalidInput
from known_truth import assert_calibrated, assert_guaranteed, column, reports_of, respond
from surveys import question, with_design

GATE, FOLLOW_UP = (["gate"], 1, (4, 1)), (["how"], 1, (6, 1))
SAMPLED = with_design(
    [question("gate"), question("how", applies_if={"gate": "yes"})], [[GATE, FOLLOW_UP], [GATE]]
)


def failed(result):
    return [row["check"] for row in result.rows() if not row["fits"]]


def test_too_few_yeses_for_the_coins_have_the_binomial_p_value():
    (row,) = check_design(read_study(np.arange(400) < 70, "two-coin")).rows()
    assert (row["p_value"], row["fits"]) == (pytest.approx(2 * binom.cdf(70, 400, 0.25), rel=1e-6), False)
    assert check_design(read_study(np.arange(400) < 100, "two-coin")).rows()[0]["p_value"] == pytest.approx(1)


def test_honest_reports_pass_at_the_edge_and_each_kind_of_tampering_is_found():
    rng = np.random.default_rng(0)
    for _ in range(15):
        assert not failed(check_design(reports_of(SAMPLED, {"gate": np.zeros(500, bool)}, rng)))
    honest = reports_of(SAMPLED, {"gate": rng.random(6000) < 0.5, "how": rng.random(6000) < 0.5}, rng)
    assert not failed(check_design(honest))
    quitters = honest.select((honest.forms == 1) | (rng.random(6000) < 0.7))
    assert failed(check_design(quitters)) == ["share on form 0 is 0.5"]
    gates, hows = honest.cells[0]
    shuffled = ReportTable(SAMPLED, honest.forms, {**honest.cells, 0: [gates, rng.permutation(hows)]})
    assert failed(check_design(shuffled)) == ["share that contradicts gate is 0"]


def test_made_up_counts_of_kuks_cards_are_found():
    rng, design = np.random.default_rng(1), "kuk:0.8,0.2,6"
    honest = [
        check_design(read_study(respond(design, rng.random(300) < 0.3, rng), design)) for _ in range(60)
    ]
    assert np.mean([own.rows()[-1]["p_value"] < 2 * 0.05 for own in honest]) <= 0.12
    assert failed(check_design(read_study(rng.integers(2, 5, 300), design))) == [
        f"responses have the pattern of {design}"
    ]


def test_a_control_question_is_tested_against_its_known_share():
    study = read_study({"born": np.arange(600) < 210}, {"born": "two-coin"})
    (row,) = check_controls(study, {"born": "1/12"}).rows()
    assert (row["known"], row["difference"]) == pytest.approx((1 / 12, 0.2 - 1 / 12))
    assert row["exact_p"] == pytest.approx(2 * binom.sf(209, 600, 0.25 + 1 / 24), rel=1e-6)
    for truth in ("no", 0, False, "no:1", {"No": 1}):
        assert column(check_controls(study, {"born": truth}), "exact_p") == pytest.approx(
            2 * binom.sf(209, 600, 0.25), rel=1e-3
        )


def test_fake_reports_can_reach_the_bounds_and_no_further():
    honest = np.arange(900) < 360
    for fakes, end in ((np.ones(100, bool), "honest_low"), (np.zeros(100, bool), "honest_high")):
        row = fake_report_bounds(read_study(np.append(honest, fakes), "two-coin"), 0.1).rows()[0]
        assert row[end] == pytest.approx(prevalence(read_study(honest, "two-coin")).rows()[0]["estimate"])
        assert row["honest_high"] - row["honest_low"] == pytest.approx(2 * 0.1 / 0.9)
    with pytest.raises(InvalidInput, match="below 1"):
        fake_report_bounds(read_study(honest, "two-coin"), 5)


def test_fakes_count_double_for_a_question_that_half_the_forms_carry():
    reports = reports_of(
        SAMPLED, {"gate": np.ones(2000, bool), "how": np.arange(2000) < 900}, np.random.default_rng(2)
    )
    row = fake_report_bounds(reports, 0.02, "how").rows()[0]
    fake, channel = 40 / row["n"], SAMPLED.blocks[1].channel
    assert row["honest_high"] - row["honest_low"] == pytest.approx(
        fake / (1 - fake) / (channel.p - channel.q)
    )


def two_groups(designs, rates, n, rng):
    data = {"y": rng.random(2 * n) < np.repeat(rates, n), "arm": np.repeat([0, 1], n)}
    return read_study(data, {"y": DesignByRow("arm", dict(enumerate(designs)))})


@pytest.mark.parametrize(("yes", "no", "n"), [(0.2, 0.5, 400), (0, 1, 15)])
def test_cheater_detection_recovers_each_kind_of_respondent(yes, no, n):
    rng, designs = np.random.default_rng(3), ("forced:0.7,0.1", "unrelated:0.8,0.5")
    rates = 0.9 * yes + 0.7 * no, 0.9 * yes + 0.1 * no
    results = [cheater_detection(two_groups(designs, rates, n, rng), "y") for _ in range(150)]
    assert_calibrated(results, [yes, no, 1 - yes - no, 1 - no])
    assert_guaranteed(results, [yes, no, 1 - yes - no, 1 - no])


def test_the_lie_detector_recovers_prevalence_and_honesty():
    rng, designs = np.random.default_rng(4), ("mangat:0.9", "mangat:0.2")
    rates = 0.6 * 0.7 + 0.4 * 0.1, 0.6 * 0.7 + 0.4 * 0.8
    results = [lie_detector(two_groups(designs, rates, 800, rng), "y") for _ in range(150)]
    assert_calibrated(results, [0.6, 0.7])
    assert_guaranteed(results, [0.6, 0.7])


@pytest.mark.parametrize(
    ("model", "designs", "cause"),
    [
        (cheater_detection, ("two-coin", "warner:0.75"), "two groups with different"),
        (cheater_detection, ("binary:0.2,0.8", "binary:0.1,0.4"), "cannot tell"),
        (lie_detector, ("two-coin", "mangat:0.5"), 'not in "two-coin"'),
    ],
)
def test_two_group_models_refuse_designs_that_do_not_identify_them(model, designs, cause):
    with pytest.raises(InvalidInput, match=cause):
        model(two_groups(designs, (0.5, 0.5), 10, np.random.default_rng(0)), "y")
