"""Each command as a whole process: wall time and peak resident memory. Needs Linux."""

import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import print_table, seconds
from workload import Costs, Workload, print_scaling

DENIABLE = str(Path(sys.executable).with_name("deniable"))
# A child's peak memory starts from its parent's, so a small process stands between.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6)
"""
RESPONSES = "responses.csv --design two-coin"
REPEATABLE = {
    "check": "check long.toml",
    "plan": "plan long.toml --margin 0.05",
    "plan, least epsilon": "plan long.toml --margin 0.15 --respondents 20000",
    "simulate": "simulate study.toml --answers answers.csv",
    "convert": "convert form.xlsx",
    "list": "list",
    "results": "results study",
    "export, XLSX of estimates": "export long --out out.xlsx",
    "export, HTML report": "export long --out out.html",
    "export, reports": "export study --reports --out out.csv",
    "estimate": f"estimate {RESPONSES} --column said",
    "estimate, weights and strata": f"estimate {RESPONSES} --column said --weights weight --strata site",
    "estimate, an export": "estimate reports.csv",
    "regress": f"regress {RESPONSES} 'said ~ age + site'",
    "crosstab": "crosstab reports.csv q0 q2",
    "compare": "compare reports.csv",
    "diagnose": "diagnose reports.csv",
    "disclosure": "disclosure differencing responses.csv --secret said --known age,site,postcode",
}
# These change something, or take long, so each runs once and in this order.
ONCE = {
    "audit": "audit long.toml",
    "create": "create long.toml --db other.db",
    "token create": "token create admin --role owner",
    "invite, a tenth of the rows": "invite invited --count {tenth}",
    "backup": "backup --out backup.db",
    "close": "close study",
    "delete": "delete study --yes",
    "curator init": "curator init responses.csv --budget 9",
    "curator count": "curator count responses.csv --where said=1 --epsilon 1",
    "curator quantiles": "curator quantiles responses.csv --column age --min 0 --max 99 --epsilon 1",
    "curator mwem": "curator mwem responses.csv --categories said=0,1 --categories site=north,south"
    " --bins age=18,30,50,70 --epsilon 1 --out synthetic.csv",
    "curator from-survey": "curator from-survey reports.csv --out made_up.csv",
}


def cost(line: str, work: Workload) -> tuple[float, float]:
    arguments = shlex.split(line.format(tenth=work.size.rows // 10))
    command = [sys.executable, "-S", "-c", LAUNCHER, DENIABLE, *arguments]
    done = subprocess.run(command, cwd=work.folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    time, megabytes = map(float, done.stdout.split())
    return time, megabytes


def measure(work: Workload) -> Costs:
    work.write_files()
    medians = {name: sorted(cost(line, work) for _ in range(3))[1] for name, line in REPEATABLE.items()}
    return medians | {name: cost(line, work) for name, line in ONCE.items()}


def start_up() -> None:
    def milliseconds(*command: str) -> float:
        return 1000 * seconds(lambda: subprocess.run(command, capture_output=True, check=True), 21)

    bare, click = (milliseconds(sys.executable, "-c", code) for code in ("pass", "import click"))
    usage, client = (
        milliseconds(DENIABLE, "--help"),
        milliseconds(sys.executable, "-c", "import deniable_client"),
    )
    rows = [
        {
            "What": "`deniable --help`",
            "Time": f"{usage:.0f} ms, {usage / click:.1f}x `import click`",
            "Target": "3x",
        },
        {"What": "`import deniable_client`", "Time": f"{client - bare:.0f} ms", "Target": "50 ms"},
    ]
    print_table("Start-up", rows)


if __name__ == "__main__":
    start_up()
    with tempfile.TemporaryDirectory() as scratch:
        print_scaling("Commands", Path(scratch), measure)
