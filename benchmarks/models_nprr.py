"""Run by models.py in nprr's own environment: reads runs of reports, and prints each method's mean widths."""

import json
import sys

import numpy as np
from nprr import dpcs

# nprr's two coins: the truth half of the time, and otherwise a fair coin.
R, ALPHA = 0.5, 0.05
METHODS = {
    "Hoeffding": lambda z: dpcs.nprr_hoeffding_cs(z, R, ALPHA),
    "empirical Bernstein": lambda z: dpcs.nprr_empbern_cs(z, R, ALPHA),
    "likelihood ratio": lambda z: dpcs.rr_bernoulli_LR_cs(z, R, alpha=ALPHA),
    "grid Kelly": lambda z: dpcs.nprr_gridKelly_cs(z, R, D=10, alpha=ALPHA),
    "mixture tuned to 1,000": lambda z: dpcs.rr_bernoulli_conjmix_cs(z, R, 250, ALPHA),
}


def main() -> None:
    job = json.load(sys.stdin)
    last = np.array(job["sizes"]) - 1
    widths = {}
    for name, method in METHODS.items():
        ends = [np.clip(method(np.array(run, float)), 0, 1)[:, last] for run in job["runs"]]
        widths[name] = np.mean([high - low for low, high in ends], axis=0).tolist()
    print(json.dumps(widths))


if __name__ == "__main__":
    main()
