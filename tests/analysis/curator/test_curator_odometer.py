import math
import sqlite3
import subprocess
import sys
from contextlib import closing
from fractions import Fraction

import numpy as np
import pytest
from scipy.stats import binom

from deniable_analysis.curator import Curator, Ledger, Odometer
from deniable_analysis.curator.amounts import Cost, batch_cost, group_privacy
from deniable_client import BudgetExceeded, InvalidInput


@pytest.fixture(params=["memory", "disk"])
def open_odometer(request, tmp_path):
    def on_disk(*terms):
        return Ledger.create(tmp_path / "a.ledger", *terms)

    return Odometer if request.param == "memory" else on_disk


def test_five_queries_spend_the_budget_exactly_and_the_sixth_is_refused(open_odometer):
    curator = Curator({"age": [30, 40]}, open_odometer(1.0))
    assert [curator.count(epsilon=0.2).remaining_epsilon for _ in range(5)] == [0.8, 0.6, 0.4, 0.2, 0]
    for epsilon in (0.2, 1e-6):
        with pytest.raises(BudgetExceeded, match="only epsilon 0 left"):
            curator.count(epsilon=epsilon)
    assert [entry["epsilon"] for entry in curator.odometer.history()] == [0.2] * 5


@pytest.mark.parametrize(("budget", "each"), [(0.3, 0.1), (1, "1/3"), ("3e-6", np.float64(1e-6))])
def test_amounts_add_up_as_they_were_typed(open_odometer, budget, each):
    odometer = open_odometer(budget)
    for _ in range(3):
        odometer.charge("count", Cost.of(each))
    assert odometer.account().remaining.epsilon == 0


def test_a_sum_of_many_unlike_fractions_stays_short_and_is_never_too_low():
    parts = [Fraction(1, number) for number in range(1, 12_000)]
    total = sum(map(Cost, parts), Cost(Fraction(0))).epsilon
    assert len(str(total)) < 500
    assert 0 <= total - sum(parts) < Fraction(1, 10**190)


@pytest.mark.parametrize("amount", [0, -1, math.nan, math.inf, "1e999999999", "1/0", "", "0,2", None, True])
def test_bad_epsilon_is_refused(amount):
    with pytest.raises(InvalidInput, match="epsilon must be"):
        Cost.of(amount)


def test_delta_has_its_own_limit(open_odometer):
    odometer = open_odometer(10, 1e-6)
    odometer.charge("count", Cost.of(1, 1e-6))
    with pytest.raises(BudgetExceeded):
        odometer.charge("count", Cost.of(1, 1e-12))
    with pytest.raises(BudgetExceeded, match="opened without any"):
        Odometer(10).charge("count", Cost.of(1, 1e-9))


def test_a_batch_is_paid_in_advance_and_keeps_to_its_terms(open_odometer):
    odometer = open_odometer(1, 1e-6)
    cost = odometer.reserve("panel", 2, 0.1, 1e-6)
    assert cost == Cost.of(0.2)
    with pytest.raises(BudgetExceeded, match=r"allows epsilon 0\.1 "):
        odometer.charge("count", Cost.of(0.11), "panel")
    with pytest.raises(BudgetExceeded):
        odometer.charge("count", Cost.of(0.1, 1e-9), "panel")
    for _ in range(2):
        assert odometer.charge("count", Cost.of(0.1), "panel").spent == cost
    with pytest.raises(BudgetExceeded, match="no releases left"):
        odometer.charge("count", Cost.of(0.1), "panel")
    with pytest.raises(InvalidInput, match="already a batch"):
        odometer.reserve("panel", 2, 0.1, 0)
    with pytest.raises(InvalidInput, match='did you mean "panel"'):
        odometer.charge("count", Cost.of(0.1), "pannel")
    with pytest.raises(BudgetExceeded):
        odometer.reserve("large", 10_000, 0.01, 1e-6)


@pytest.mark.parametrize(("releases", "each"), [(100, 0.01), (10_000, 0.001), (500, 0.2)])
def test_advanced_composition_covers_the_worst_mechanism_and_beats_the_textbook(releases, each):
    cost = batch_cost(Cost.of(each), releases, Fraction(1, 10**6))
    # Randomized response is the worst case, and its privacy loss is a binomial count.
    truthful = np.arange(releases + 1)
    excess = -np.expm1(np.minimum(float(cost.epsilon) - each * (2 * truthful - releases), 0))
    assert binom.pmf(truthful, releases, 1 / (1 + math.exp(-each))) @ excess <= cost.delta == Fraction("1e-6")
    textbook = each * math.sqrt(2 * releases * math.log(1e6)) + releases * each * math.expm1(each)
    assert cost.epsilon < min(textbook, releases * each)


def test_group_privacy():
    assert group_privacy(Cost.of(0.2), 5) == Cost.of(1)
    assert float(group_privacy(Cost.of(0.5, 1e-6), 3).delta) == pytest.approx(
        1e-6 * (1 + math.e**0.5 + math.e)
    )
    assert group_privacy(Cost.of(1000, 1e-6), 1000).delta == 1


def test_a_second_create_resets_nothing(tmp_path):
    Ledger.create(path := tmp_path / "a.ledger", 1).charge("count", Cost.of(0.75))
    with pytest.raises(InvalidInput, match=r"with epsilon 0\.25 left"):
        Ledger.create(path, 5)
    assert Ledger(path).account().remaining == Cost.of(0.25)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ("PRAGMA user_version = 2", "format 2"),
        ("PRAGMA application_id = 7", "not a curator's ledger"),
        ("DELETE FROM state", "damaged"),
        ("UPDATE state SET account = '{}'", "damaged"),
        ("DROP TABLE state", "cannot be used"),
    ],
)
def test_a_newer_or_damaged_ledger_is_refused_untouched(tmp_path, damage, message):
    ledger = Ledger.create(path := tmp_path / "a.ledger", 1)
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute(damage)
    before = path.read_bytes()
    for use in (lambda: Ledger(path), lambda: Ledger.create(path, 1), lambda: ledger.charge("", Cost.of(1))):
        with pytest.raises(InvalidInput, match=message):
            use()
    assert path.read_bytes() == before


SPENDER = """
import sys
from deniable_analysis.curator import Curator, Ledger
from deniable_client import BudgetExceeded

curator = Curator({"age": [30]}, Ledger(sys.argv[1]))
print("ready", flush=True)
sys.stdin.readline()
try:
    while True:
        print(curator.count(epsilon=0.01).value, flush=True)
except BudgetExceeded:
    pass
"""


def start_spenders(path, count):
    command = [sys.executable, "-c", SPENDER, str(path)]
    spenders = [
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) for _ in range(count)
    ]
    for spender in spenders:
        spender.stdout.readline()
    for spender in spenders:
        spender.stdin.close()
    return spenders


def shown_by(spender):
    with spender:
        return len(spender.stdout.readlines())


def test_concurrent_processes_share_one_budget(tmp_path):
    ledger = Ledger.create(tmp_path / "a.ledger", 1)
    spenders = start_spenders(ledger.path, 3)
    assert sum(map(shown_by, spenders)) == len(ledger.history()) == 100
    assert [spender.returncode for spender in spenders] == [0, 0, 0]


def test_killed_processes_have_paid_for_all_that_they_showed(tmp_path):
    ledger = Ledger.create(tmp_path / "a.ledger", 10**6)
    shown = 0
    for _ in range(3):
        (spender,) = start_spenders(ledger.path, 1)
        shown += len([spender.stdout.readline() for _ in range(5)])
        spender.kill()
        shown += shown_by(spender)
    assert shown <= ledger.account().spent.epsilon * 100 == len(ledger.history()) <= shown + 3


def test_the_charge_is_on_disk_before_any_noise_is_drawn(tmp_path, monkeypatch):
    ledger = Ledger.create(tmp_path / "a.ledger", 1)
    monkeypatch.setattr("deniable_analysis.curator.noise.Noise.add", lambda *_: sys.exit())
    with pytest.raises(SystemExit):
        Curator({"age": [30]}, ledger).count(epsilon=0.25)
    assert Ledger(ledger.path).account().spent == Cost.of(0.25)
