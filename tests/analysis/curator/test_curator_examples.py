import runpy
from pathlib import Path
from xml.etree import ElementTree

import pytest

EXAMPLES = Path(__file__).parents[3] / "examples"


def example(name):
    return runpy.run_path(str(EXAMPLES / f"{name}.py"))


def test_lying_in_the_auction_gains_no_more_than_the_bound():
    auction = example("digital_auction")
    gain, bound = auction["main"]()
    assert 0 < gain <= bound
    # With hardly any noise, one bid decides a close call between two prices.
    close_call = auction["PRICES"][[9, 9, 19, 19]]
    assert auction["most_gained_by_lying"](close_call, 1e-3) > bound
    assert auction["most_gained_by_lying"](close_call, 1 / auction["EPSILON"]) <= bound


def test_the_private_learner_reaches_its_promised_error():
    missed, promised = example("private_learning")["main"]()
    assert missed <= promised


def test_exact_answers_trace_a_traitor_and_private_ones_do_not():
    exact, private = example("traitor_tracing")["main"]()
    assert exact == 1
    assert private < 0.8


def test_error_falls_as_one_over_n_for_laplace_and_as_its_root_for_randomized_response(tmp_path):
    slopes = example("local_vs_curator")["main"](tmp_path / "plot.svg")
    assert slopes == pytest.approx({"Randomized response": -0.5, "Laplace": -1}, abs=0.15)
    assert "Laplace" in "".join(ElementTree.parse(tmp_path / "plot.svg").getroot().itertext())
