"""The only source of noise: OpenDP's exact samplers, given whole numbers so that no rounding can leak."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any

from deniable_client import InvalidInput
from deniable_client.errors import DeniableError

# Noise of this scale still fits 64 bits, but for a chance of e^-64.
MAX_SCALE = 2.0**56
# Before 0.16, the selection that is used here had another distribution.
_OLDEST_OPENDP = (0, 16)

# An OpenDP measurement.
Sampler = Callable[[Any], Any]


class MissingExtra(DeniableError):
    """OpenDP is not installed. Nothing was charged."""


def scale_for(sensitivity: Fraction | float, epsilon: Fraction) -> float:
    """Sensitivity / epsilon, rounded up."""
    exact = Fraction(sensitivity) / epsilon
    return float(exact) if float(exact) >= exact else math.nextafter(float(exact), math.inf)


@lru_cache(maxsize=256)
def laplace(scale: float) -> Sampler:
    """Adds noise z with probability proportional to exp(-|z| / scale) to each whole number."""
    dp = require_opendp()
    sampler: Sampler = dp.measurements.make_laplace(
        _vectors("i64"), dp.metrics.l1_distance(T="i64"), _within_range(scale)
    )
    return sampler


@lru_cache(maxsize=256)
def gaussian(scale: float) -> Sampler:
    """Adds noise z with probability proportional to exp(-(z / scale)^2 / 2) to each whole number."""
    dp = require_opendp()
    sampler: Sampler = dp.measurements.make_gaussian(
        _vectors("i64"), dp.metrics.l2_distance(T="i64"), _within_range(scale)
    )
    return sampler


@lru_cache(maxsize=256)
def exponential(scale: float, scores: str = "i64") -> Sampler:
    """Returns a score's place with probability proportional to exp(score / scale).

    OpenDP adds Gumbel noise under this measure, and that is the exponential mechanism exactly.
    """
    dp = require_opendp()
    metric, measure = dp.metrics.linf_distance(T=scores), dp.measures.zero_concentrated_divergence()
    sampler: Sampler = dp.measurements.make_noisy_max(_vectors(scores), metric, measure, scale)
    return sampler


def _within_range(scale: float) -> float:
    if scale > MAX_SCALE:
        raise InvalidInput("epsilon is too small for this release: the noise would be beyond any use")
    return scale


@cache
def _vectors(kind: str) -> Any:
    domains = require_opendp().domains
    return domains.vector_domain(domains.atom_domain(T=kind, nan=False))


@cache
def require_opendp() -> Any:
    cure = 'in the Deniable folder, run pip install ".[curator]"'
    try:
        import opendp.domains
        import opendp.measurements
        import opendp.measures
        import opendp.metrics
        import opendp.mod
    except ImportError:
        raise MissingExtra(f"the curator's noise comes from OpenDP, which is missing; {cure}") from None
    if tuple(map(int, opendp.mod.__version__.split(".")[:2])) < _OLDEST_OPENDP:
        raise MissingExtra(f"the curator needs OpenDP 0.16 or later; {cure}")
    opendp.mod.enable_features("contrib")
    return opendp
