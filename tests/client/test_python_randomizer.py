import inspect
import math
import os
from collections import Counter
from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pytest

import deniable_client
from chance import fits
from deniable_client import InvalidAnswer, InvalidInput, randomizer
from deniable_client.channel import Channel
from surveys import every_mechanism, make_survey, question, with_design

ANSWERS = {"cheated": True, "how": "notes", "faculty": "c", "stress": 2, "used": ["cannabis"], "hours": 7.5}


def scripted(*draws):
    queue = list(draws)
    return lambda size: queue.pop(0).to_bytes(size)


def test_a_draw_in_the_biased_top_of_the_range_is_thrown_away():
    assert 2**48 % 3 == 1
    assert randomizer.below(3, scripted(2**48 - 1, 2**48 - 2)) == 2


@pytest.mark.parametrize("shape", [(2, 1, 3, 1), (2, 1, 7, 3), (5, 1, 4, 1), (5, 2, 3, 1), (6, 3, 5, 2)])
def test_over_all_draws_each_set_has_exactly_its_stated_weight(shape):
    channel = Channel(*shape)
    size, picks, truth_weight, other_weight = shape
    bounds = [channel.total_weight] + [size - 1 - place for place in range(picks) if picks > 1]
    for truth in range(size):
        draws = list(product(*map(range, bounds)))
        seen = Counter(tuple(randomizer.randomize_cell(channel, truth, scripted(*own))) for own in draws)
        weights = {s: truth_weight if truth in s else other_weight for s in combinations(range(size), picks)}
        assert {s: Fraction(count, len(draws)) for s, count in seen.items()} == {
            s: Fraction(weight, sum(weights.values())) for s, weight in weights.items()
        }


def bits_fit(answer, trials=4000):
    """Nine yes/no bits and a mask of seven, so that the last bit of the report is a real one."""
    questions = [question(f"q{n}") for n in range(9)] + [question("pick", "choice", choices=list("abcdefg"))]
    blocks = [([f"q{n}"], 1, (7, 3) if n % 2 else (3, 1)) for n in range(9)] + [(["pick"], 2, (3, 1))]
    survey = with_design(questions, [blocks])
    answers = {f"q{n}": answer for n in range(9)} | {"pick": "g" if answer else "a"}
    data = bytes.fromhex("".join(survey.randomize(answers).bits for _ in range(trials)))
    ones = np.unpackbits(np.frombuffer(data, np.uint8)).reshape(trials, 16).sum(axis=0, dtype=int)
    truthful = np.array([0.7 if n % 2 else 0.75 for n in range(9)])
    mask = np.array([6 / 11] + [8 / 33] * 6)
    return fits(ones, trials, [*(1 - truthful), *mask[::-1]] if answer else [*truthful, *mask])


@pytest.mark.parametrize("answer", [True, False])
def test_every_bit_position_has_its_stated_chance(answer):
    assert bits_fit(answer)


def lie_may_equal_truth(channel, truth, random_bytes, honest=randomizer.randomize_cell):
    reported = honest(channel, truth, random_bytes)
    return [randomizer.below(2)] if channel.size == 2 and reported != [truth] else reported


def last_bit_never_flipped(channel, truth, random_bytes, honest=randomizer.randomize_cell):
    while ((last := channel.size - 1) in (cells := honest(channel, truth, random_bytes))) != (truth == last):
        if channel.picks == 1:
            break
    return cells


@pytest.mark.parametrize("broken", [lie_may_equal_truth, last_bit_never_flipped])
def test_a_broken_randomizer_fails_that_check(monkeypatch, broken):
    monkeypatch.setattr(randomizer, "randomize_cell", broken)
    assert not bits_fit(True)


def test_rounding_keeps_a_numbers_mean():
    survey = with_design([question("hours", "number", min=10, max=50)], [[(["hours"], 1, (3, 1))]])
    high = sum(survey.randomize({"hours": 40}).bits == "80" for _ in range(5000))
    assert fits([high], 5000, [0.75 * 0.75 + 0.25 * 0.25])


VARIANTS = [
    {},
    {"how": None},
    {"cheated": False},
    {"cheated": "no", "how": "not_applicable", "used": []},
    {"drinks": 30, "hours": 0, "faculty": "l"},
]


def test_length_and_use_of_randomness_do_not_depend_on_the_answers():
    survey, lengths = every_mechanism(), set()
    for form in (0, 1):
        uses = set()
        for changes in VARIANTS:
            sizes = []
            report = survey._randomize(ANSWERS | changes, form, None, lambda n: sizes.append(n) or bytes(n))  # noqa: B023
            uses.add(tuple(sizes))
            lengths.add(len(report.to_json()))
        assert len(uses) == 1
    assert len(lengths) == 1


@pytest.mark.parametrize(
    ("changes", "values"),
    [
        ({}, {"cheated": "yes", "how": "notes"}),
        ({"cheated": False}, {"cheated": "no", "how": "not_applicable"}),
        ({"how": "not_applicable"}, {"cheated": "yes", "how": "no_answer"}),
        ({"how": None}, {"cheated": "yes", "how": "no_answer"}),
    ],
)
def test_a_follow_up_goes_by_its_gate(changes, values):
    survey = every_mechanism()
    # Draws of zero keep the truth.
    assert survey.describe(survey._randomize(ANSWERS | changes, 0, None, bytes))[0] == [values]


@pytest.mark.parametrize(
    ("number", "label"), [(0, "0 to <1"), (1, "1 to <5"), (4.9, "1 to <5"), (9, "5 to 9")]
)
def test_a_bin_holds_its_lower_edge_and_the_last_also_its_upper(number, label):
    survey = with_design([question("n", "number", min=0, max=9, bins=[1, 5])], [[(["n"], 1, (3, 1))]])
    assert survey.describe(survey._randomize({"n": number}, 0, None, bytes)) == [[{"n": label}]]


@pytest.mark.parametrize(
    "changes",
    [
        *({"cheated": wrong} for wrong in ("sekret", 1_000_000, 1, None, ["yes"])),
        *({"hours": wrong} for wrong in (-1, 40.5, math.nan, math.inf, "7", True, 10**400)),
        *({"used": wrong} for wrong in ("cannabis", ["sekret"], [["alcohol"]])),
        *({"stress": wrong} for wrong in (6, True, 2.5)),
        {"how": "sekret", "cheated": False},
        {"unknown": True},
    ],
)
def test_a_bad_answer_is_refused_by_name_and_never_repeated(changes):
    with pytest.raises(InvalidAnswer, match=next(iter(changes))) as error:
        every_mechanism().randomize(ANSWERS | changes)
    assert "sekret" not in str(error.value)


def test_numpy_scalars_count_as_their_plain_values():
    survey = every_mechanism()
    from_numpy = ANSWERS | {"cheated": np.True_, "stress": np.int64(2), "hours": np.float32(7.5)}
    assert survey._randomize(from_numpy, 0, None, bytes) == survey._randomize(ANSWERS, 0, None, bytes)


@pytest.mark.parametrize(("groups", "group"), [([], "a"), (["a"], None), (["a"], "b")])
def test_a_group_must_be_one_of_the_surveys(groups, group):
    with pytest.raises(InvalidInput, match="group"):
        make_survey(groups=groups).randomize({"cheated": True}, group=group)


def test_forms_are_drawn_by_weight():
    design = dict(every_mechanism().document)
    design["forms"] = [
        form | {"weight": weight} for form, weight in zip(design["forms"], (1, 3), strict=True)
    ]
    survey = deniable_client.Survey(design)
    assert fits([sum(survey.draw_form() for _ in range(4000))], 4000, [0.75])


def test_all_randomness_comes_from_the_operating_system(monkeypatch):
    monkeypatch.setattr(os, "urandom", bytes)
    survey = every_mechanism()
    assert len({survey.randomize(ANSWERS) for _ in range(20)}) == 1


def test_no_public_call_takes_a_seed():
    calls = [
        call
        for kind in (deniable_client.Client, deniable_client.Survey)
        for name, call in inspect.getmembers(kind, callable)
        if name == "__init__" or not name.startswith("_")
    ]
    names = {name for call in calls for name in inspect.signature(call).parameters}
    assert "answers" in names
    assert not [name for name in names if "seed" in name or "random" in name or "rng" in name]
