"""`deniable simulate`."""

from collections.abc import Sequence
from typing import Any

import click

from deniable_analysis import simulator
from deniable_analysis.files.cells import parse_number
from deniable_analysis.files.exports import (
    REPORT_FORMATS,
    RESULT_FORMATS,
    format_of,
    save_reports,
    save_results,
)
from deniable_client import InvalidInput

from .output import confidence_option, json_option, note, print_rows, progress
from .table_options import table_options


def _shares(ctx: click.Context, option: click.Parameter, texts: Sequence[str]) -> dict[str, float]:
    shares = {}
    for text in texts:
        name, _, figure = map(str.strip, text.rpartition("="))
        if not name or (number := parse_number(figure, ".")) is None:
            raise InvalidInput(f'--share takes a name and a number, such as cheated=0.2, not "{text}"')
        if name in shares:
            raise InvalidInput(f'--share names "{name}" twice')
        shares[name] = number
    return shares


@click.command()
@click.argument("file", type=click.Path(dir_okay=False))
@click.option("--answers", metavar="TABLE", help="True answers, with a column for each question.")
@click.option(
    "--share",
    "shares",
    multiple=True,
    callback=_shares,
    metavar="NAME=SHARE",
    help="Without --answers: such as cheated=0.2, how.notes=50% or a mean, hours=12. Repeatable.",
)
@click.option("--respondents", "-n", type=int, help="Without --answers: how many.  [default: 1000]")
@click.option("--seed", type=int, help="The same seed gives the same result.")
@click.option("--yes", multiple=True, metavar="WORD", help="A code for yes in the table. Repeatable.")
@click.option("--no", multiple=True, metavar="WORD", help="A code for no in the table. Repeatable.")
@click.option("--out", metavar="FILE", help="Also save the rows; format by extension.")
@click.option("--reports", metavar="FILE", help="Also save the simulated reports, to try an analysis on.")
@table_options
@confidence_option
@json_option
def simulate(file: str, out: str | None, reports: str | None, as_json: bool, **options: Any) -> None:
    """Randomize true answers, or assumed shares, and show the truth beside each estimate."""
    for path, formats in ((out, RESULT_FORMATS), (reports, REPORT_FORMATS)):
        if path:
            format_of(path, formats)
    with progress("Simulating"):
        result = simulator.simulate(file, **options)
        rows = result.rows()
        if out:
            save_results(rows, out, about=result.reports.survey)
        if reports:
            save_reports(result.reports, reports)
    for path in filter(None, (out, reports)):
        note(f"Saved {path}")
    print_rows(rows, as_json)
