import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deniable_analysis import Design, DesignByRow, parse_design, prevalence, read_study
from deniable_client import InvalidInput
from known_truth import assert_calibrated, assert_guaranteed, column, respond

THREE = "matrix:low:0.7,0.2,0.1;mid:0.1,0.8,0.1;high:0.15,0.25,0.6"


@pytest.mark.parametrize(
    ("text", "if_yes", "if_no", "ratio"),
    [
        ("two-coin", 0.75, 0.25, 3),
        (" Two Coin ", 0.75, 0.25, 3),
        ("advantage:0.2", 0.7, 0.3, 7 / 3),
        ("warner:0.3", 0.3, 0.7, 7 / 3),
        ("crosswise:1/4", 0.25, 0.75, 3),
        ("forced:0.1, 0.3", 0.7, 0.1, 7),
        ("forced:0.25,0", 1, 0.25, math.inf),
        ("unrelated:0.6,25%", 0.7, 0.1, 7),
        ("binary:0.2,0.9", 0.9, 0.2, 8),
        ("triangular:1/6", 1, 1 / 6, math.inf),
        ("mangat:0.7", 1, 0.3, math.inf),
        ("kuk:0.8,0.3", 0.8, 0.3, 3.5),
        ("matrix:no:0.9,0.1;yes:0.3,0.7", 0.7, 0.1, 7),
        ("direct", 1, 0, math.inf),
    ],
)
def test_each_named_design_has_its_textbook_chances_and_epsilon(text, if_yes, if_no, ratio):
    design = parse_design(text)
    assert (design.p, design.q, design.epsilon) == pytest.approx((if_yes, if_no, math.log(ratio)))
    assert ("infinite" in design.describe()) == math.isinf(ratio)
    row = prevalence(read_study([1] * 45 + [0] * 55, text)).rows()[0]
    assert row["estimate"] == pytest.approx((0.45 - if_no) / (if_yes - if_no))
    assert row["std_error"] == pytest.approx(math.sqrt(0.45 * 0.55 / 99) / abs(if_yes - if_no))
    assert row["epsilon"] == (None if math.isinf(ratio) else design.epsilon)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("two-coins", 'did you mean "two-coin"'),
        ("warner", "write it as warner:P"),
        ("warner:0,7", "write it as warner:P, with numbers such as 0.25"),
        ("warner:0.5", "cannot tell the true values apart"),
        ("warner:1.2", "not a probability"),
        ("warner:nan", "not a number"),
        ("warner:1/0", "not a number"),
        ("warner:1e999999999", "not a number"),
        ("advantage:0.5", "below 1/2"),
        ("forced:0.6,0.5", "less than 1"),
        ("kuk:0.8,0.2,2.5", "whole number"),
        ("matrix:0.8,0.3;0.2,0.7", "adds up to 1.1"),
        ("matrix:0.8,0.2;1", "rows of one length"),
        ("matrix:a:0.8,0.2;0.2,0.8", "name every row"),
        ("matrix:a:0.8,0.2;A:0.2,0.8", "name of its own"),
        ("matrix:", "rows of one length"),
    ],
)
def test_a_bad_design_names_its_fault(text, cause):
    with pytest.raises(InvalidInput, match=cause):
        parse_design(text)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.sampled_from(["", "kuk:", "forced:", "matrix:", "warner:"]), st.text("0129./,;:%e-a ", max_size=14))
def test_any_text_is_a_table_of_chances_or_a_clear_error(kind, rest):
    try:
        design = parse_design(kind + rest)
    except InvalidInput:
        return
    assert design.matrix.min() >= 0 and design.matrix.sum(axis=1) == pytest.approx(1)


def test_an_estimate_below_zero_is_kept_with_its_real_standard_error():
    # RRreg 0.7.5 gives 0 with a standard error of 0.000002 here.
    row = prevalence(read_study([1] * 15 + [0] * 85, "warner:5/6")).rows()[0]
    assert (row["estimate"], row["std_error"], row["constrained"]) == pytest.approx(
        (-0.025, 0.054, 0), abs=5e-4
    )


def test_two_coins_have_the_margins_of_the_design_page():
    row = prevalence(read_study([1] * 350 + [0] * 650, "two-coin")).rows()[0]
    assert row["chebyshev_high"] - row["estimate"] == pytest.approx(0.1414, abs=5e-5)
    assert (row["exact_high"] - row["exact_low"]) / 2 == pytest.approx(0.060, abs=5e-4)


@pytest.mark.parametrize(
    ("responses", "n", "has_estimate"), [([None, "NA"], 0, False), ([], 0, False), (["yes"], 1, True)]
)
def test_what_cannot_be_computed_is_null(responses, n, has_estimate):
    row = prevalence(read_study(responses, "two-coin")).rows()[0]
    assert (row["n"], row["estimate"] is not None, row["std_error"]) == (n, has_estimate, None)


@pytest.mark.parametrize(
    ("design", "shares", "n"),
    [
        ("warner:0.3", [0, 1], 5),
        ("triangular:0.25", [1, 0], 12),
        ("forced:0.1,0.3", [0.3, 0.7], 40),
        ("kuk:0.7,0.2,4", [0, 1], 15),
        (THREE, [0, 1, 0], 8),
        (THREE, [0.5, 0.2, 0.3], 150),
    ],
)
def test_intervals_cover_at_the_edges_and_in_small_samples(design, shares, n):
    rng, design = np.random.default_rng(1), parse_design(design)
    samples = (respond(design, rng.choice(len(shares), n, p=shares), rng) for _ in range(200))
    results = [prevalence(read_study(sample, design)) for sample in samples]
    assert_guaranteed(results, shares)
    assert_calibrated(results, shares)


def test_designs_that_vary_by_row_can_be_given_in_three_ways():
    data = pd.DataFrame(
        {
            "y": [1, 0, 1, 1, None, 0],
            "arm": ["a", "a", "B", "b", None, "b"],
            "p": ["0,8", "0,8", "0,3", "0,3", "", "0,3"],
            "design": ["warner:0.8"] * 2 + ["warner:0.3"] * 2 + ["", "warner:0.3"],
        }
    )
    scores = np.array([0.8 / 0.6, -0.2 / 0.6, 0.3 / -0.4, 0.3 / -0.4, -0.7 / -0.4])
    for design in (DesignByRow("arm", {"b": "warner:0.3", "a": "warner:0.8"}), "warner:{p}", "{design}"):
        row = prevalence(read_study(data, {"y": design})).rows()[0]
        expected = (5, scores.mean(), scores.std(ddof=1) / 5**0.5, math.log(4))
        assert (row["n"], row["estimate"], row["std_error"], row["epsilon"]) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("design", "cause"),
    [
        (DesignByRow("arm", {"a": "two-coin"}), 'row 2, column "arm": unknown value "b"'),
        (DesignByRow("arm", {"a": "two-coin", "b": THREE}), "do not have the same values"),
        ("warner:{p}", 'row 2: design "warner:0.5"'),
        ("warner:{gap}", "row 2.*needs a design"),
        ("matrix:0.5,0,0.5;0.2,0,0.8", "row 1.*no chance"),
    ],
)
def test_a_row_without_a_usable_design_is_named(design, cause):
    with pytest.raises(InvalidInput, match=cause):
        read_study({"y": [1, 0], "arm": ["a", "b"], "p": [0.7, 0.5], "gap": [0.7, None]}, {"y": design})


def test_a_matrix_from_numpy_inverts_to_the_true_shares():
    design = Design.from_matrix(
        np.array([[0.6, 0.2, 0.2], [0.1, 0.8, 0.1], [0.3, 0.1, 0.6]]), ["x", "y", "z"]
    )
    counts = np.rint(1000 * np.array([0.5, 0.3, 0.2]) @ design.matrix).astype(int)
    result = prevalence(read_study(pd.Series(np.repeat(["X", "y", "z"], counts), name="kind"), design))
    assert column(result, "estimate") == pytest.approx([0.5, 0.3, 0.2])
    assert set(result.to_pandas()["question"]) == {"kind"}
