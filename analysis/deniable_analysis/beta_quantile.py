"""The quantile behind Clopper-Pearson intervals.

scipy has it too, but importing that takes longer than reading and estimating a million responses.
Everything here is in log-odds from the density's peak, where its log is concave and nothing cancels.
"""

import math
from statistics import NormalDist

import numpy as np
from numpy.polynomial.laguerre import laggauss
from numpy.typing import NDArray

LEAST_A = 0.1
_NODES, _WEIGHTS = laggauss(40)
_MAX_STEPS = 100
# Newton's next step would be about the square of this, in standard deviations.
_SETTLED = 1e-5


def beta_quantile(
    a: NDArray[np.float64], b: NDArray[np.float64], tail: NDArray[np.float64]
) -> NDArray[np.float64]:
    """The x below which Beta(a, b) has probability `tail`, for a >= LEAST_A, b >= 1 and tail < 1/2."""
    z = np.array([NormalDist().inv_cdf(own) for own in tail.tolist()])
    a, b, tail, z = a[:, None], b[:, None], tail[:, None], z[:, None]
    peak, rest, precision = a / (a + b), b / (a + b), a * b / (a + b)
    log_peak = (
        np.log(precision / math.tau) / 2 + _past_stirling(a + b) - _past_stirling(a) - _past_stirling(b)
    )

    def log_density(shift: NDArray[np.float64]) -> NDArray[np.float64]:
        return log_peak - a * np.log1p(rest * np.expm1(-shift)) - b * np.log1p(peak * np.expm1(shift))

    # Start from the normal quantile, corrected for skew.
    normal = z / np.sqrt(precision)
    shift = np.minimum(normal + (1 / b - 1 / a) * (z**2 + 2) / 6, normal / 2)
    with np.errstate(over="ignore"):
        for _ in range(_MAX_STEPS):
            odds, here = np.exp(shift), log_density(shift)
            # The log density's slope and curvature set the reach of a Gauss-Laguerre sum over the tail.
            pace = (precision * abs(1 - odds) + 3 * np.sqrt(precision * odds)) / (rest + peak * odds)
            area = np.exp(log_density(shift - _NODES / pace) - here + _NODES) @ _WEIGHTS[:, None] / pace
            step = (here + np.log(area / tail)) * area
            shift -= step
            if (abs(step) * pace < _SETTLED).all():
                break
    return np.ravel(peak / (peak + rest * np.exp(-shift)))


def _past_stirling(numbers: NDArray[np.float64]) -> NDArray[np.float64]:
    """What the log of the gamma function adds to Stirling's formula."""
    terms = [
        1 / (12 * x) if x > 1000 else math.lgamma(x) - (x - 0.5) * math.log(x) + x - math.log(math.tau) / 2
        for x in numbers.ravel().tolist()
    ]
    return np.reshape(terms, numbers.shape)
