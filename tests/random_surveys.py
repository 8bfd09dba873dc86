"""Hypothesis strategies for survey files with every type, skip logic, pins, priorities and pairs."""

from hypothesis import strategies as st

from surveys import document, question


@st.composite
def survey_documents(draw, most_questions, most_choices, totals=(0.3, 1, 2.5, 4, 7, 11, 40)):
    questions, gates = [], []
    for number in range(draw(st.integers(1, most_questions))):
        name = f"q{number}"
        kind = draw(st.sampled_from(["yes_no", "yes_no", "choice", "multi_choice", "number"]))
        keys = {
            "optional": draw(st.integers(0, 3)) == 1,
            "priority": draw(st.sampled_from([1, 1, 1, 0.2, 5])),
        }
        if kind == "number":
            keys |= {"min": 0, "max": 1}
        elif kind != "yes_no":
            keys["choices"] = [
                f"c{n}" for n in range(draw(st.integers(2, most_choices if kind == "choice" else 2)))
            ]
        if gates and (chosen := draw(st.lists(st.sampled_from(gates), max_size=2))):
            keys["applies_if"] = dict(chosen)
        if draw(st.integers(0, 6)) == 1:
            keys["epsilon"] = draw(st.sampled_from([0.1, 0.25, 1.5]))
        questions.append(question(name, kind, **keys))
        gates += {
            "yes_no": [(name, "yes"), (name, "no"), (name, ["yes", "no"])],
            "choice": [(name, "c0"), (name, ["c0", "c1"])],
            "multi_choice": [(f"{name}.c0", "yes"), (f"{name}.c1", "no")],
            "number": [],
        }[kind]
    names = st.sampled_from([entry["id"] for entry in questions])
    pairs = draw(st.lists(st.tuples(names, names), max_size=3))
    return document(
        *questions,
        epsilon_total=draw(st.sampled_from(totals)),
        epsilon_per_answer=draw(st.sampled_from([0.4, 1.0986122886681098, 2.5, 6, 10])),
        cross_tabulate=[[first, second] for first, second in pairs if first != second],
    )
