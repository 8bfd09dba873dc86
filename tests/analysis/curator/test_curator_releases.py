import math

import numpy as np
import pytest

from chance import fits
from deniable_analysis.curator import Bins, Curator, Odometer
from deniable_client import InvalidInput

# So much epsilon that a count's noise is 0, and a sum's is below a millionth of its bound.
EXACT = 1e9
SURE = 1 - 1e-9
STAFF = {
    "team": ["Sales", "sales ", "HR", "Legal", None, "HR"],
    "salary": [30_000, "45,000", 250_000, "unknown", None, -5],
    "remote": ["yes", "No", "Y", True, "", 0],
    "age": [20, 30, 30, 45, 70, math.nan],
}


def curator_of(table=STAFF):
    return Curator(table, Odometer(1e12, 0.1))


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        (None, 6),
        ("team=SALES", 2),
        ("team==Nobody", 0),
        ("team=", 1),
        ("Team != HR", 4),
        (["team=HR", "team=Legal"], 3),
        (["team=HR", "age<=30"], 1),
        ({"team": ["HR", "Legal"], "remote": True}, 2),
        ("remote=no", 2),
        ("age=30.0", 2),
        ("age=", 1),
        (["age>20", "age<70"], 3),
        ("salary>=45000", 2),
    ],
)
def test_count(where, expected):
    assert curator_of().count(where=where, epsilon=EXACT).value == expected


def test_signs_inside_names_and_values_stay_text():
    curator = curator_of({"age>=18": ["yes", "no"], "band": ["<=50K", ">50K"]})
    assert curator.count(where=["age>=18=yes", "band=<=50K"], epsilon=EXACT).value == 1


@pytest.mark.parametrize(
    ("bounds", "scale"), [((0, 200_000), 2_000_000), ((0, 50_000), 500_000), ((-70, 10), 700)]
)
def test_a_sums_scale_is_its_bound_over_epsilon(bounds, scale):
    release = curator_of().sum("salary", bounds, epsilon=0.1)
    assert release.scale == scale
    assert release.rows()[0]["error_bound"] == pytest.approx(scale * math.log(20))


def test_sums_and_means_clip_numbers_and_leave_out_other_cells():
    curator = curator_of()
    assert curator.sum("salary", (0, 200_000), epsilon=EXACT).value == pytest.approx(275_000)
    assert curator.mean("salary", (10_000, 50_000), epsilon=EXACT).value == pytest.approx(33_750)
    means = curator.means(["remote", "age"], {"age": (0, 100), "remote": (0, 1)}, epsilon=EXACT)
    assert means.values == pytest.approx([0.6, 39])


def test_cells_as_people_type_them():
    curator = curator_of({"pay": ["$1,200", "800 €", "1 000,5"], "city": ["Bern.", "\uff22ern", "BERN"]})
    assert curator.sum("pay", (0, 2000), where="city=Bern", epsilon=EXACT).value == pytest.approx(3000.5)


def test_a_mean_of_no_rows_stays_within_its_bounds():
    (row,) = curator_of().mean("age", (18, 70), where="team=Nobody", epsilon=1, confidence=SURE).rows()
    assert (row["low"], row["high"]) == (18, 70)
    assert 18 <= row["value"] <= 70


def test_histograms_cumulative_counts_and_marginals():
    curator = curator_of()
    histogram = curator.histogram("team", ["HR", "Sales", "IT"], epsilon=EXACT)
    assert (histogram.columns["category"], histogram.values) == (
        ["HR", "Sales", "IT", "(other)"],
        [2, 2, 0, 2],
    )
    assert curator.histogram("age", Bins([20, 30, 45]), epsilon=EXACT).values == [1, 3, 2]
    assert curator.histogram("team", ["HR"], where="age=30", epsilon=EXACT).values == [1, 1]
    assert curator.cumulative("age", [19, 30, 99], epsilon=EXACT).values == [0, 3, 5]
    domain = {"team": ["HR", "Sales"], "remote": ["yes", "no"], "age": Bins([20, 30, 45])}
    tables = curator.marginals(domain, epsilon=EXACT)
    assert tables.values == [1, 1, 1, 1, 0, 1, 1, 1, 1, 2, 0, 1]
    assert (tables.rows()[5]["columns"], tables.rows()[5]["categories"]) == ("team & age", "HR & 30 to 45")
    assert curator.marginals(domain, 2, epsilon=0.5).scale == 6


def test_choices():
    curator = curator_of({"a": [1, 1, 5, 9], "b": [4, 4, 4, None], "c": [3.33, 3.33, 3.33, 3.33]})
    assert curator.most_common("a", [9, 1, 7], epsilon=EXACT).value == 1
    assert curator.highest_total(["a", "b"], (0, 4), epsilon=EXACT).value == "b"
    assert curator.select(["x", "y"], [0.5, 0.25], sensitivity=1, epsilon=EXACT).value == "x"
    assert curator.quantiles("a", (0, 8), [0.25, 0.6, 0.9], epsilon=EXACT).values == [1, 5, 8]
    assert curator.quantiles("c", (0, 10), step=0.1, epsilon=EXACT).value == 3.3


def test_a_quantile_keeps_within_its_rank_error_bound():
    numbers = np.random.default_rng(1).integers(0, 1000, 50_000)
    release = curator_of({"x": numbers}).quantiles("x", (0, 1000), [0.1, 0.5], epsilon=0.2, confidence=SURE)
    for row in release.rows():
        rank, bound = row["level"] * len(numbers), row["rank_error_bound"]
        assert bound < 600
        assert np.sum(numbers < row["value"]) - bound <= rank <= np.sum(numbers <= row["value"]) + bound


@pytest.mark.parametrize("delta", [0, 1e-6])
def test_intervals_cover_as_often_as_they_claim(delta):
    curator, terms = (
        curator_of({"x": np.arange(200) % 50}),
        {"epsilon": 0.5, "delta": delta, "confidence": 0.7},
    )

    def covered(release, truth):
        return sum(row["low"] <= truth <= row["high"] for _ in range(600) for row in release().rows())

    assert fits(covered(lambda: curator.sum("x", (0, 50), **terms), 4900), 600, 0.7)
    # Hoeffding: a rate of 0.7 or more gives fewer than this once in a billion runs.
    assert covered(lambda: curator.mean("x", (0, 50), **terms), 24.5) > 340


def test_gaussian_noise_beats_laplace_on_many_attribute_means():
    table = {str(place): np.arange(4000) % 4 == 0 for place in range(600)}
    laplace, gaussian = (curator_of(table).means(table, epsilon=1, delta=delta) for delta in (0, 1e-6))
    assert (laplace.scale, gaussian.scale) == (600, pytest.approx(math.sqrt(600) * 4.2247, rel=1e-4))
    errors = [np.abs(np.array(own.values) - 0.25).mean() for own in (laplace, gaussian)]
    assert errors[0] > 3 * errors[1]


def test_rounding_and_clamping_cost_nothing():
    curator = curator_of()
    release = curator.histogram("age", Bins([0, 25, 50]), epsilon=EXACT)
    assert release.rounded(4).values == [0, 4, 0]
    assert [row["error_bound"] for row in release.clamped(2, 2.5).rows()] == [1, 0.5, 0]
    assert len(curator.odometer.history()) == 1


@pytest.mark.parametrize(
    ("release", "message"),
    [
        (lambda c: c.count(epsilon=1, where="teem=HR"), 'did you mean "team"'),
        (lambda c: c.count(epsilon=1, where="team"), "COLUMN=VALUE"),
        (lambda c: c.count(epsilon=1, where="age>old"), "needs a number"),
        (lambda c: c.count(epsilon=1, confidence=95), "confidence"),
        (lambda c: c.count(epsilon=1, delta=1), "delta"),
        (lambda c: c.sum("age", (5, 5), epsilon=1), "minimum must be below"),
        (lambda c: c.sum("age", (0, math.inf), epsilon=1), "finite"),
        (lambda c: c.mean("age", None, epsilon=1), "two numbers"),
        (lambda c: c.means(["age", "AGE"], epsilon=1), "only once"),
        (lambda c: c.means([], epsilon=1), "at least one"),
        (lambda c: c.histogram("team", ["HR", "hr"], epsilon=1), "declared twice"),
        (lambda c: c.histogram("team", "HR", epsilon=1), "needs a list"),
        (lambda c: c.histogram("age", Bins([3, 2]), epsilon=1), "each above"),
        (lambda c: c.cumulative("age", [math.nan], epsilon=1), "limits"),
        (lambda c: c.marginals({"age": [1]}, 2, epsilon=1), "way must be"),
        (lambda c: c.marginals({"age": [1]}, [["team"]], epsilon=1), "declare"),
        (lambda c: c.quantiles("age", (0, 9), [50], epsilon=1), "from 0 to 1"),
        (lambda c: c.quantiles("age", (0, 9), step=1e-9, epsilon=1), "step"),
        (lambda c: c.most_common("team", ["HR"], epsilon=1, delta=1e-6), "no delta"),
        (lambda c: c.select("ab", [1], 1, epsilon=1), "one finite score"),
        (lambda c: c.select("ab", [1, 2], 0, epsilon=1), "sensitivity"),
        (lambda c: c.select("ab", [1, 2], 1, epsilon=1, where="age=1"), "no conditions"),
        (lambda c: c.mwem(dict.fromkeys(STAFF, range(2, 60)), epsilon=1), "more than 1,048,576 combinations"),
        (lambda c: c.mwem({"age": [1]}, rounds=0, epsilon=1), "rounds"),
        (lambda c: c.small_db({"age": range(33)}, epsilon=1), "use MWEM"),
        (lambda c: c.small_db({"age": range(16)}, rows=50, epsilon=1), "at most 7 rows"),
    ],
)
def test_bad_arguments_are_refused_before_anything_is_charged(release, message):
    curator = curator_of()
    with pytest.raises(InvalidInput, match=message):
        release(curator)
    assert curator.odometer.history() == []
