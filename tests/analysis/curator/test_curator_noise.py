import math
import sys
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.stats import dlaplace, norm

from chance import fits
from deniable_analysis.curator import Curator, Odometer, samplers
from deniable_analysis.curator.amounts import Cost
from deniable_analysis.curator.noise import Noise, Selection, gaussian_scale


def test_laplace_noise_has_the_stated_distribution():
    draws = Noise.calibrated(Cost.of(0.5), 1).add(np.zeros(20_000, int))
    edges = np.array([-np.inf, *np.arange(-6.5, 7), np.inf])
    assert fits(np.histogram(draws, edges)[0], len(draws), np.diff(dlaplace(0.5).cdf(edges)))


def test_gaussian_noise_has_the_stated_distribution():
    noise = Noise.calibrated(Cost.of(1, 1e-5), 1, touched=4)
    assert noise.scale == pytest.approx(2 * 3.7306, abs=1e-3)
    edges = np.array([-np.inf, *np.arange(-15, 16, 3), np.inf])
    counts = np.histogram(noise.add(np.full(10_000, 7)) - 7, edges)[0]
    assert fits(counts, 10_000, np.diff(norm(0, noise.scale).cdf(edges)))


@pytest.mark.parametrize(("monotonic", "divisor"), [(False, 2), (True, 1)])
def test_selection_is_the_exponential_mechanism(monotonic, divisor):
    selection, scores = Selection.calibrated(Fraction(1), 1, monotonic), np.array([0, 1, 2])
    weights = np.exp(scores / divisor)
    chosen = [selection.choose(scores) for _ in range(5000)]
    assert fits(np.bincount(chosen, minlength=3), len(chosen), weights / weights.sum())


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.fractions(Fraction(1, 1000), 1000), st.integers(1, 2**32))
def test_opendp_accounts_for_no_more_epsilon_than_is_charged(epsilon, sensitivity):
    scale = samplers.scale_for(sensitivity, epsilon)
    assert sensitivity / Fraction(scale) <= epsilon
    assert samplers.laplace(scale).map(sensitivity) == pytest.approx(float(epsilon), rel=1e-14)


@pytest.mark.parametrize(("epsilon", "delta"), [(0.01, 1e-9), (0.5, 1e-6), (1, 1e-5), (8, 1e-3)])
def test_gaussian_scale_is_the_least_that_meets_delta(epsilon, delta):
    def delta_by_integration(scale):
        def excess(z):
            return -math.expm1(epsilon - (z / scale - 0.5 / scale**2)) * norm.pdf(z - 1 / scale)

        start = epsilon * scale + 0.5 / scale
        return quad(excess, start, start + 12, epsabs=0, epsrel=1e-10)[0]

    scale = gaussian_scale(epsilon, delta)
    assert delta_by_integration(scale) <= delta < delta_by_integration(scale * 0.9999)
    assert epsilon >= 1 or scale < math.sqrt(2 * math.log(1.25 / delta)) / epsilon


@pytest.mark.parametrize("epsilon", [0.01, 0.3, 1, 10])
@pytest.mark.parametrize("draws", [1, 40])
def test_laplace_margin_is_the_least_with_the_confidence(epsilon, draws):
    margin = Noise.calibrated(Cost.of(epsilon), 1).margin(0.95, draws)
    assert 2 * dlaplace(epsilon).sf(margin) <= 0.05 / draws < 2 * dlaplace(epsilon).sf(margin - 1)


@pytest.mark.parametrize("delta", [0, 1e-6])
@pytest.mark.parametrize("draws", [1, 3, 100])
def test_running_margin_covers_every_running_total(delta, draws):
    noise = Noise.calibrated(Cost.of(0.2, delta), 1)
    law = norm(0, noise.scale) if delta else dlaplace(0.2)
    furthest = np.abs(law.rvs((4000, draws), random_state=3).cumsum(axis=1)).max(axis=1)
    assert np.quantile(furthest, 0.89) <= noise.running_margin(0.9, draws) < 2 * np.quantile(furthest, 0.9)


def test_missing_opendp_is_named_and_nothing_is_charged(monkeypatch):
    monkeypatch.setitem(sys.modules, "opendp.domains", None)
    samplers.require_opendp.cache_clear()
    samplers.laplace.cache_clear()
    curator = Curator({"age": [1]}, Odometer(1))
    with pytest.raises(samplers.MissingExtra, match=r'pip install "\.\[curator\]"'):
        curator.count(epsilon=0.5)
    assert curator.odometer.history() == []
