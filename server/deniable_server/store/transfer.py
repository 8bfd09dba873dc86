"""Backups, and moving from SQLite to PostgreSQL."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from deniable_client import InvalidInput

from . import Store, open_store
from .database import Transaction
from .errors import Conflict, Unavailable
from .schema import CATALOGUE_LOCK, REPORT_COLUMNS, TABLES, report_table
from .sqlite import SqliteDatabase

ROWS_AT_ONCE = 10_000
Advance = Callable[[float], None]


def back_up(store: Store, path: Path) -> None:
    """Write one snapshot as a new SQLite file, which appears only when it is whole."""
    if path.exists():
        raise InvalidInput(f"{path} already exists; a backup never replaces a file")
    if not path.parent.is_dir():
        raise InvalidInput(f"{path}: the folder {path.parent} does not exist")
    with tempfile.TemporaryDirectory(prefix=".backup-", dir=path.parent) as folder:
        unfinished = Path(folder) / "unfinished.db"
        unfinished.touch(0o600)
        if isinstance(store.database, SqliteDatabase):
            store.database.copy_into(unfinished)
        else:
            with open_store(unfinished) as copy, store.database.read() as source:
                _copy(source, copy, lambda _: None)
        with unfinished.open("rb+") as file:
            os.fsync(file.fileno())
        unfinished.replace(path)


def move(store: Store, target: Store, advance: Advance = lambda _: None) -> None:
    """Copy a SQLite database that no server is using into an empty one, all or nothing."""
    if not isinstance(store.database, SqliteDatabase):
        raise InvalidInput("only a SQLite file can be moved; `deniable backup` writes one from PostgreSQL")
    with store.database.read_alone() as source:
        _copy(source, target, advance)


def _copy(source: Transaction, target: Store, advance: Advance) -> None:
    with target.database.write() as transaction:
        transaction.lock(CATALOGUE_LOCK)
        if transaction.rows("SELECT id FROM surveys UNION ALL SELECT name FROM tokens LIMIT 1"):
            raise Conflict(f"{target.database.name} already holds surveys or tokens; give an empty database")
        for table in TABLES:
            transaction.run(f"DELETE FROM {table}")
            for rows in source.stream(f"SELECT * FROM {table} ORDER BY 1, 2", ROWS_AT_ONCE):
                transaction.insert(table, rows)
        for number, survey_id in source.rows("SELECT number, id FROM surveys WHERE state != 'draft'"):
            table, copied = report_table(number), 0
            transaction.create_table(table, REPORT_COLUMNS)
            for rows in source.stream(f"SELECT id, content FROM {table} ORDER BY id", ROWS_AT_ONCE):
                copied += transaction.insert_reports(table, [key + content for key, content in rows])
                advance(len(rows))
            if copied != (source.value("SELECT sum(reports) FROM counts WHERE survey = ?", number) or 0):
                raise Unavailable(f'the reports of "{survey_id}" do not match its counts; nothing was copied')
