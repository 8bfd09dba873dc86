"""Price a digital good with the exponential mechanism, and check that lying about a bid barely pays.

Copies cost nothing, so the seller names one price, and everyone who bid at least that much buys. The best
price jumps with a single bid, so noise on the price would ruin it. Choosing a price by its revenue does not.
"""

import math

import numpy as np

from deniable_analysis.curator import Curator, Odometer

EPSILON = 0.2
PRICES = np.arange(1, 21) / 20


def revenues(bids):
    return PRICES * (bids[:, None] >= PRICES).sum(axis=0)


def choose_price(bids):
    # A bid adds at most the highest price, 1, to a revenue. Changing a bid moves all revenues the same way.
    curator = Curator({"bid": bids}, Odometer(EPSILON))
    return curator.select(PRICES, revenues(bids), sensitivity=1, monotonic=True, epsilon=EPSILON)


def price_chances(bids, scale):
    weights = np.exp((revenues(bids) - revenues(bids).max()) / scale)
    return weights / weights.sum()


def expected_gain(value, bid, other_bids, scale):
    """What a bidder expects to keep: their value less the price, whenever their bid buys."""
    return price_chances(np.append(other_bids, bid), scale) @ ((value - PRICES) * (bid >= PRICES))


def most_gained_by_lying(other_bids, scale):
    """Over every true value and every bid."""
    options = [0, *PRICES]
    return max(
        expected_gain(value, bid, other_bids, scale) - expected_gain(value, value, other_bids, scale)
        for value in options
        for bid in options
    )


def main():
    bids = np.random.default_rng(1).beta(2, 2, 2000).round(2)
    release = choose_price(bids)
    earned = revenues(bids)[PRICES.tolist().index(release.value)]
    print(f"Price {release.value:.2f} earns {earned:.0f}; the best price earns {revenues(bids).max():.0f}.")
    print(f"With 95% confidence the loss is at most {release.rows()[0]['score_error_bound']:.0f}.")
    # A lie changes each price's chance by at most e^epsilon, and a bidder never keeps more than 1.
    gain, bound = most_gained_by_lying(bids, release.scale), math.expm1(EPSILON)
    print(f"A bidder gains at most {gain:.4f} by lying; the bound e^epsilon - 1 is {bound:.4f}.")
    return gain, bound


if __name__ == "__main__":
    main()
