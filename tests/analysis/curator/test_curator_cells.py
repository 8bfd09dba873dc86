"""Files and values as people save and type them give the right figure, though no cell may raise an error."""

import math

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deniable_analysis.curator import Bins, Curator, Odometer, ledger_path
from deniable_client import InvalidInput

EXACT = {"epsilon": 1e9}


def saved(path, text, **reading):
    path.write_text(text, "utf-8")
    return Curator.init(path, 1e12, **reading)


def labelled(path, codes, labels):
    pyreadstat.write_sav(pd.DataFrame({"ill": codes}), path, variable_value_labels={"ill": labels})
    return Curator.init(path, 1e12)


@pytest.mark.parametrize(("yes", "no"), [(2, 1), (1, 2), (0, 1), (1, 0)])
def test_yes_and_no_follow_their_labels_whatever_their_codes(tmp_path, yes, no):
    curator = labelled(tmp_path / "t.sav", [yes] * 3 + [no] * 7 + [9], {yes: "Yes", no: "No", 9: "Refused"})
    counts = [curator.count(where={"ill": own}, **EXACT).value for own in ("yes", False, yes, no, "refused")]
    assert counts == [3, 7, 3, 7, 1]
    assert curator.histogram("ill", ["no", "yes"], **EXACT).values == [7, 3, 1]
    assert curator.mean("ill", (0, 1), **EXACT).value == pytest.approx(0.3)


def test_a_scale_with_labelled_ends_keeps_its_numbers(tmp_path):
    curator = labelled(tmp_path / "t.sav", [1, 3, 5, 5], {1: "No", 5: "Yes"})
    assert curator.mean("ill", (1, 5), **EXACT).value == pytest.approx(3.5)
    assert curator.count(where="ill=yes", **EXACT).value == 2


def test_a_labelled_files_encoding_is_kept_for_its_releases(tmp_path):
    pd.DataFrame({"city": ["Moscow", "Bern"]}).to_stata(path := tmp_path / "t.dta", version=114)
    path.write_bytes(path.read_bytes().replace(b"Moscow", "Москва".encode("cp1251")))
    assert Curator.init(path, 1e9, encoding="cp1251").count(where="city=Москва", **EXACT).value == 1


@pytest.mark.parametrize("where", ["pay>50.000", "pay=60.000", "pay<1,126", {"pay": 1.125}])
def test_a_conditions_number_is_read_as_the_files_are(tmp_path, where):
    curator = saved(tmp_path / "t.csv", "name;pay\na;40.000\nb;60.000\nc;1,125\nd;2\n", decimal=",")
    assert curator.count(where=where, **EXACT).value == 1


@pytest.mark.parametrize("text", ["a\tb\nx\t1,25\ny\t1,125\n", 'a,b\n"0,5",\n"2,5","2,375"\n'])
def test_decimal_commas_without_semicolons_are_not_taken_for_thousands(tmp_path, text):
    with pytest.raises(InvalidInput, match=r'column "b".*--decimal'):
        saved(path := tmp_path / "t.csv", text)
    assert not ledger_path(path).exists()
    assert Curator.init(path, 1e9, decimal=",").sum("b", (0, 9), **EXACT).value == pytest.approx(2.375)


def test_lists_of_codes_and_repeated_names_do_not_stop_init(tmp_path):
    curator = saved(tmp_path / "t.csv", 'picks,x,x,pay\n"1,3",a,b,1.125\n"2,3",a,b,2.5\n')
    assert curator.sum("pay", (0, 9), **EXACT).value == pytest.approx(3.625)


@pytest.mark.parametrize("text", ["-$1,200.50", "($1,200.50)", "(1200.5)", "1200.50-", "-1.200,50 €"])
def test_negative_amounts_count(text):
    release = Curator({"pay": [text]}, Odometer(1e9)).sum("pay", (-2000, 0), **EXACT)
    assert release.value == pytest.approx(-1200.5)


def test_a_data_frames_dates_match_their_day():
    frame = pd.DataFrame({"hired": pd.to_datetime(["2020-03-14", "2020-03-14", "2021-01-01"])})
    assert Curator(frame, Odometer(1e9)).count(where="hired=2020-03-14", **EXACT).value == 2


@pytest.mark.parametrize(("values", "count"), [("yes", 1), ("no", 2), (["yes", 0], 3), ("maybe", 0)])
def test_a_column_of_booleans(values, count):
    curator = Curator({"ill": np.array([True, False, False])}, Odometer(1e9))
    assert curator.count(where={"ill": values}, **EXACT).value == count


EVEN = st.builds(
    lambda low, step, count: [low + step * own for own in range(count)],
    st.floats(-1e17, 1e17),
    st.floats(1e-3, 1e3),
    st.integers(2, 30),
)


@settings(derandomize=True, deadline=None, max_examples=200)
@given((EVEN | st.lists(st.floats(allow_nan=False))).map(set).map(sorted).filter(lambda own: len(own) > 1))
def test_numbers_on_and_beside_the_edges_are_in_the_right_bins(edges):
    beside = [math.nextafter(edge, way) for edge in edges for way in (-math.inf, math.inf)]
    numbers = np.array([own for own in (*edges, *beside, 0, -1e308, 1e308, math.nan) if not math.isinf(own)])
    inside = np.histogram(numbers, edges)[0].tolist()
    curator = Curator({"x": numbers}, Odometer(1e12))
    assert curator.histogram("x", Bins(edges), **EXACT).values == [*inside, len(numbers) - sum(inside)]
    assert curator.marginals({"x": Bins(edges)}, **EXACT).values == inside
