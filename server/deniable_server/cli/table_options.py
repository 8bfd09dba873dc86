"""Options of every command that reads a user's table. Pass them on: `read_table(file, **table_options)`."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])
_OPTIONS = (
    click.option(
        "--missing", multiple=True, metavar="CODE", help="A code for no answer, such as 99. Repeatable."
    ),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook that has several."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, where it is ambiguous."),
    click.option("--encoding", metavar="NAME", help="A text encoding other than Unicode or Windows-1252."),
)


def table_options(command: Command) -> Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command
