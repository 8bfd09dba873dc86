"""Checks on random output that a correct randomizer fails less than once in a million runs."""

import numpy as np
from scipy.stats import binom

# Per call. The suite makes fewer than a thousand calls on unseeded draws.
FALSE_ALARM = 1e-9


def fits(counts, trials, chances):
    """Whether every count is a plausible binomial draw with its chance."""
    counts, chances = np.ravel(counts), np.ravel(chances)
    tails = np.minimum(binom.cdf(counts, trials, chances), binom.sf(counts - 1, trials, chances))
    return bool((2 * tails * counts.size >= FALSE_ALARM).all())
