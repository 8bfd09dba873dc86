"""Each feature called from Python: wall time, and the most memory that the call allocates."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from measure import cost
from workload import Costs, Workload, print_scaling

import deniable_analysis as deniable
from deniable_analysis.curator import Curator, Odometer
from deniable_client import Survey


def features(work: Workload) -> dict[str, Callable[[], object]]:
    study, reports, long = work.study, work.reports, work.long
    published, export = long.to_json(), work.folder / "reports.csv"
    one_person = {f"q{n}": work.answers[f"q{n % 5}"][0].item() for n in range(work.size.questions)}
    singles = list(reports.select(work.answers["q1"]))
    counts = deniable.Counts.of(reports)

    def responses() -> deniable.Study:
        return deniable.read_study(work.responses, {"said": "two-coin", "also": "warner:0.7"})

    return {
        "load_survey": lambda: deniable.load_survey(work.folder / "long.toml"),
        "Survey.from_json": lambda: Survey.from_json(published),
        "Survey.randomize": lambda: long.randomize(one_person),
        "explain": lambda: deniable.explain(long),
        "plan": lambda: deniable.plan(long, margin=0.05).respondents,
        "simulate": lambda: deniable.simulate(study, respondents=work.size.rows).rows(),
        "randomize_table": lambda: deniable.randomize_table(study, work.answers, groups=work.groups),
        "estimate, a table": lambda: deniable.estimate(study, reports).rows(),
        "estimate, a list of a tenth": lambda: deniable.estimate(study, singles).rows(),
        "confidence_sequence": lambda: deniable.confidence_sequence(counts).rows(),
        "crosstab": lambda: deniable.crosstab(reports, "q0", "q2").rows(),
        "compare": lambda: deniable.compare(reports).rows(),
        "check_design": lambda: deniable.check_design(reports).rows(),
        "prevalence, weights and strata": lambda: deniable.prevalence(
            responses().weighted("weight", strata="site")
        ).rows(),
        "regress": lambda: deniable.regress(responses(), "said ~ age + site").rows(),
        "regress, multinomial": lambda: deniable.regress(reports, "q2 ~ group").rows(),
        "save_reports": lambda: deniable.save_reports(reports, export),
        "read_reports": lambda: deniable.read_reports(export),
        "Curator.mean": lambda: Curator(work.responses, Odometer(1)).mean("age", (0, 99), epsilon=1),
    }


def measure(work: Workload) -> Costs:
    return {name: cost(call) for name, call in features(work).items()}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print_scaling("Python", Path(scratch), measure)
