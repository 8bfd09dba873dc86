"""Private PAC learning of a finite class: choose a rule by the exponential mechanism.

A rule's score is the number of examples that it labels rightly, which one example raises by at most 1.
The class here is every interval on 0 to 49.
"""

import math
from itertools import combinations

import numpy as np

from deniable_analysis.curator import Curator, Odometer

POINTS = np.arange(50)
RULES = list(combinations(range(len(POINTS) + 1), 2))
LABELS = np.array([(start <= POINTS) & (end > POINTS) for start, end in RULES])


def examples_needed(error, failure, epsilon):
    """Enough for a rule within `error` of the best one, but for a chance of `failure`.

    Sampling may misjudge each rule by a third of the error, and the choice may lose the last third.
    """
    log_odds = math.log(4 * len(RULES) / failure)
    return math.ceil(max(9 * log_odds / (2 * error**2), 3 * log_odds / (epsilon * error)))


def learn(points, labels, epsilon):
    positive, negative = (np.bincount(points[own], minlength=len(POINTS)) for own in (labels, ~labels))
    scores = LABELS @ positive + ~LABELS @ negative
    curator = Curator({"point": points, "label": labels}, Odometer(epsilon))
    return curator.select(RULES, scores, sensitivity=1, monotonic=True, epsilon=epsilon).value


def main(error=0.05, failure=1e-9, epsilon=0.1):
    generator, truth = np.random.default_rng(), LABELS[RULES.index((12, 31))]
    needed = examples_needed(error, failure, epsilon)
    print(f"{len(RULES):,} rules. At epsilon {epsilon}, {needed:,} examples keep the error below {error}.")
    for count in (30, 300, 3000, needed):
        points = generator.choice(POINTS, count)
        start, end = rule = learn(points, truth[points], epsilon)
        missed = np.mean(LABELS[RULES.index(rule)] != truth)
        print(f"{count:>7,} examples: from {start} to {end - 1}, with an error of {missed:.2f}")
    return missed, error


if __name__ == "__main__":
    main()
