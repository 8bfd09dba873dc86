"""The `--db` option. It gives a command the argument `location`, for `open_store`.

A command that only reads, or that changes what must already be there, opens it with `create=False`.
"""

import click

db_option = click.option(
    "--db",
    "location",
    default="deniable.db",
    show_default=True,
    envvar="DENIABLE_DB",
    show_envvar=True,
    metavar="FILE|URL",
    help="A SQLite file, or a postgresql:// URL.",
)
