"""The curator's releases beside diffprivlib and OpenDP's own pipelines, from Python and the command line.

From Python, each call starts from the same numpy columns. Ours builds its curator anew each time, with the
budget in memory as diffprivlib's is. OpenDP's pipelines are built beforehand, and keep no budget.
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import opendp.prelude as dp
import pandas as pd
from diffprivlib import BudgetAccountant, tools
from measure import print_table, seconds

from deniable_analysis.curator import Bins, Curator, Ledger, Odometer

SIZES = (1000, 1_000_000)
BOUNDS = (0.0, 200_000.0)
EDGES = np.linspace(*BOUNDS, 51)
TEAMS = list(range(20))
Table = dict[str, Any]
Work = Callable[[], Any]

dp.enable_features("contrib")


def make_table(size: int, seed: int = 0) -> Table:
    generator = np.random.default_rng(seed)
    return {
        "salary": generator.lognormal(10.8, 0.4, size).round(2),
        "team": generator.integers(len(TEAMS), size=size),
        "ill": generator.random(size) < 0.2,
    }


def ours(table: Table, odometer: Callable[[], Odometer] = lambda: Odometer(1)) -> dict[str, Work]:
    def curator() -> Curator:
        return Curator(table, odometer())

    return {
        "count": lambda: curator().count(where={"ill": True}, epsilon=1).value,
        "sum": lambda: curator().sum("salary", BOUNDS, epsilon=1).value,
        "mean": lambda: curator().mean("salary", BOUNDS, epsilon=1).value,
        "20 categories": lambda: curator().histogram("team", TEAMS, epsilon=1).values[:-1],
        "50 bins": lambda: curator().histogram("salary", Bins(EDGES), epsilon=1).values[:-1],
        "median": lambda: curator().quantiles("salary", BOUNDS, epsilon=1).value,
    }


def diffprivlib(table: Table) -> dict[str, Work]:
    def run(tool: Any, column: str, **options: Any) -> Any:
        return tool(table[column], epsilon=1, accountant=BudgetAccountant(1, 0), **options)

    return {
        "count": lambda: run(tools.count_nonzero, "ill"),
        "sum": lambda: run(tools.sum, "salary", bounds=BOUNDS),
        "mean": lambda: run(tools.mean, "salary", bounds=BOUNDS),
        "20 categories": lambda: run(tools.histogram, "team", bins=len(TEAMS), range=(0, len(TEAMS)))[0],
        "50 bins": lambda: run(tools.histogram, "salary", bins=len(EDGES) - 1, range=BOUNDS)[0],
        "median": lambda: run(tools.median, "salary", bounds=BOUNDS),
    }


def opendp(table: Table) -> dict[str, Work]:
    floats = dp.vector_domain(dp.atom_domain(T=float, nan=False)), dp.symmetric_distance()
    integers = dp.vector_domain(dp.atom_domain(T="i64")), dp.symmetric_distance()
    total = floats >> dp.t.then_clamp(BOUNDS) >> dp.t.then_sum()
    bins = floats >> dp.t.then_find_bin(EDGES.tolist())
    count = integers >> dp.t.then_count() >> dp.m.then_laplace(1.0)
    whole, half = (total >> dp.m.then_laplace(BOUNDS[1] / epsilon) for epsilon in (1, 0.5))
    rows = floats >> dp.t.then_count() >> dp.m.then_laplace(2.0)
    teams = integers >> dp.t.then_count_by_categories(TEAMS) >> dp.m.then_laplace(1.0)
    binned = bins >> dp.t.then_count_by_categories(list(range(1, len(EDGES)))) >> dp.m.then_laplace(1.0)
    candidates = np.linspace(*BOUNDS, 1001).tolist()
    median = dp.binary_search_chain(
        lambda scale: floats >> dp.m.then_private_quantile(dp.max_divergence(), candidates, 0.5, scale),
        1,
        1.0,
    )
    return {
        "count": lambda: count(np.flatnonzero(table["ill"])),
        "sum": lambda: whole(table["salary"]),
        "mean": lambda: half(table["salary"]) / rows(table["salary"]),
        "20 categories": lambda: teams(table["team"])[:-1],
        "50 bins": lambda: binned(table["salary"])[:-1],
        "median": lambda: median(table["salary"]),
    }


def truths(table: Table) -> dict[str, Any]:
    salary = table["salary"].clip(*BOUNDS)
    return {
        "count": table["ill"].sum(),
        "sum": salary.sum(),
        "mean": salary.mean(),
        "20 categories": np.bincount(table["team"]),
        "50 bins": np.histogram(table["salary"], EDGES)[0],
        "median": np.median(salary),
    }


def timed(works: dict[str, Work], repeats: int) -> dict[str, object]:
    own, *peers = times = [seconds(work, repeats) for work in works.values()]
    columns = {f"{name}, ms": f"{1000 * time:,.2f}" for name, time in zip(works, times, strict=True)}
    return {**columns, "best peer / ours": f"{min(peers) / own:.1f}x"}


def from_python(folder: Path) -> None:
    ledger, rows = Ledger.create(folder / "python.ledger", 10**6), []
    for size in SIZES:
        table = make_table(size)
        products = {"Deniable": ours(table), "diffprivlib": diffprivlib(table), "OpenDP": opendp(table)}
        for release, on_disk in ours(table, lambda: ledger).items():
            times = timed({name: own[release] for name, own in products.items()}, 51 if size < 10**5 else 3)
            with_ledger = {"ours with a ledger on disk, ms": f"{1000 * seconds(on_disk):,.2f}"}
            rows.append({"rows": f"{size:,}", "release": release, **times, **with_ledger})
    print_table("Releases from Python", rows)


def accuracy(trials: int = 500) -> None:
    table = make_table(SIZES[0])
    products = {"Deniable": ours(table), "diffprivlib": diffprivlib(table), "OpenDP": opendp(table)}
    errors = {release: dict.fromkeys(products, 0.0) for release in truths(table)}
    for seed in range(trials):
        table.update(make_table(SIZES[0], seed))
        for release, truth in truths(table).items():
            for name, own in products.items():
                errors[release][name] += np.abs(own[release]() - truth).mean() / trials
    rows = [
        {"release": release, **{name: f"{error:,.2f}" for name, error in own.items()}}
        for release, own in errors.items()
    ]
    print_table(f"Mean absolute error at epsilon 1, over {trials} tables of {SIZES[0]:,} rows", rows)
    print("\ndiffprivlib takes a mean's number of rows as public, and raises negative counts to 0.")


_READ = "import sys, pandas; table = pandas.read_csv(sys.argv[1], usecols=[{column!r}])\n"
_OPENDP = "import opendp.prelude as dp; dp.enable_features('contrib')\n"
_OPENDP += "space = dp.vector_domain(dp.atom_domain(T=float, nan=False)), dp.symmetric_distance()\n"
COMMANDS = {
    "count": (
        ["count", "--where", "ill=True"],
        "ill",
        "from diffprivlib import tools; print(tools.count_nonzero(table.ill.to_numpy(), 1))",
        "print((space >> dp.t.then_count() >> dp.m.then_laplace(1.))(table.ill[table.ill].to_numpy(float)))",
    ),
    "sum": (
        ["sum", "--column", "salary", "--min", "0", "--max", "200000"],
        "salary",
        "from diffprivlib import tools; print(tools.sum(table.salary.to_numpy(), 1, (0, 2e5)))",
        "total = space >> dp.t.then_clamp((0., 2e5)) >> dp.t.then_sum() >> dp.m.then_laplace(2e5)\n"
        "print(total(table.salary.to_numpy(copy=True)))",
    ),
}


def from_the_command_line(folder: Path) -> None:
    def process(*command: object) -> Work:
        return lambda: subprocess.run(list(map(str, command)), check=True, capture_output=True)

    rows = []
    for size in SIZES:
        pd.DataFrame(make_table(size)).to_csv(path := folder / f"{size}.csv", index=False)
        Curator.init(path, 1000)
        for release, (arguments, column, with_diffprivlib, with_opendp) in COMMANDS.items():
            read, deniable = _READ.format(column=column), Path(sys.executable).with_name("deniable")
            works = {
                "Deniable": process(deniable, "curator", *arguments, path, "--epsilon", 1),
                "pandas + diffprivlib": process(sys.executable, "-c", read + with_diffprivlib, path),
                "pandas + OpenDP": process(sys.executable, "-c", read + _OPENDP + with_opendp, path),
            }
            rows.append({"rows": f"{size:,}", "release": release, **timed(works, 3)})
    print_table("One release from a CSV file, as a whole process; only ours keeps a ledger", rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        from_python(Path(scratch))
        from_the_command_line(Path(scratch))
    accuracy()
