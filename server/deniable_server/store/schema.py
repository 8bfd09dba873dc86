"""The tables, and the format version that guards them."""

import secrets
from collections.abc import Callable

from .database import Database, Transaction
from .errors import UnusableDatabase

# Names the database as ours, and holds its format version.
SETTINGS = "deniable_settings"
CATALOGUE_LOCK = 0

TABLES = {
    SETTINGS: "name TEXT PRIMARY KEY, value TEXT NOT NULL",
    "surveys": """number BIGINT PRIMARY KEY, id TEXT NOT NULL UNIQUE, revision BIGINT NOT NULL,
        state TEXT NOT NULL, created_at BIGINT NOT NULL, opened_at BIGINT, closes_at BIGINT,
        max_reports BIGINT, public_results BIGINT NOT NULL, series TEXT NOT NULL, wave BIGINT NOT NULL""",
    # Apart from `surveys`, whose rows are read at every commit and so are kept short.
    "survey_texts": "survey BIGINT PRIMARY KEY, document TEXT NOT NULL, design TEXT, truth TEXT",
    # A group has one row for each writer that was ever at work at once, so writers never queue for a row.
    "counts": """survey BIGINT, group_number BIGINT, shard BIGINT, reports BIGINT NOT NULL,
        vector BLOB NOT NULL, PRIMARY KEY (survey, group_number, shard)""",
    "invitations": "survey BIGINT, hash BLOB, group_number BIGINT NOT NULL, PRIMARY KEY (survey, hash)",
    # Spending deletes a row here. An update would stamp it with the report's transaction in PostgreSQL.
    "unspent_invitations": "survey BIGINT, hash BLOB, PRIMARY KEY (survey, hash)",
    "invitation_totals": """survey BIGINT, group_number BIGINT, issued BIGINT NOT NULL, used BIGINT NOT NULL,
        PRIMARY KEY (survey, group_number)""",
    "tokens": """name TEXT PRIMARY KEY, hash BLOB NOT NULL UNIQUE, role TEXT NOT NULL, survey_id TEXT,
        created_at BIGINT NOT NULL""",
    "sessions": "hash BLOB PRIMARY KEY, value TEXT NOT NULL, expires_at BIGINT NOT NULL",
    # Surveys that were closed or deleted, until storage has been rewritten. This outlasts a crash.
    "pending_scrubs": "ticket BIGINT PRIMARY KEY, survey BIGINT NOT NULL, due_at BIGINT NOT NULL",
}
# `content` is the group's number in two bytes, if the survey has groups, and then the randomized bits.
REPORT_COLUMNS = "id BLOB PRIMARY KEY, content BLOB NOT NULL"


def report_table(survey_number: int) -> str:
    return f"reports_{survey_number:d}"


def _create_tables(transaction: Transaction) -> None:
    for name, columns in TABLES.items():
        transaction.create_table(name, columns)
    settings = {"format": "0", "last_survey": "0", "base_url": "", "secret_key": secrets.token_hex(32)}
    transaction.insert(SETTINGS, settings.items())


# Step n takes a database from format n to n + 1. An empty database is in format 0.
MIGRATIONS: list[Callable[[Transaction], None]] = [_create_tables]


def read_setting(transaction: Transaction, name: str) -> str:
    return str(transaction.value(f"SELECT value FROM {SETTINGS} WHERE name = ?", name))


def write_setting(transaction: Transaction, name: str, value: object) -> None:
    transaction.run(f"UPDATE {SETTINGS} SET value = ? WHERE name = ?", str(value), name)


def migrate(database: Database, create: bool) -> None:
    """Bring a database to the present format. Nothing is written to one that is refused."""
    with database.read() as transaction:
        version = _format_of(transaction, database.name)
    if version == 0 and not create:
        raise no_database(database.name)
    database.prepare()
    if version == len(MIGRATIONS):
        return
    with database.write() as transaction:
        transaction.lock(CATALOGUE_LOCK)
        for step in MIGRATIONS[_format_of(transaction, database.name) :]:
            step(transaction)
        write_setting(transaction, "format", len(MIGRATIONS))


def no_database(name: str) -> UnusableDatabase:
    return UnusableDatabase(
        f"{name}: there is no Deniable database here; check --db, or start one with `deniable create`"
    )


def not_ours(name: str) -> UnusableDatabase:
    return UnusableDatabase(f"{name} is not a Deniable database; it was left as it is")


def _format_of(transaction: Transaction, name: str) -> int:
    tables = transaction.table_names()
    if not tables:
        return 0
    version = read_setting(transaction, "format") if SETTINGS in tables else ""
    if not version.isdecimal():
        raise not_ours(name)
    if int(version) > len(MIGRATIONS):
        raise UnusableDatabase(
            f"{name} is in format {version}, from a newer version of Deniable, and this one reads format "
            f"{len(MIGRATIONS)}; upgrade Deniable. The database was left as it is"
        )
    return int(version)
