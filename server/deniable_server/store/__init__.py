"""Storage, on SQLite or PostgreSQL. A store may be shared by threads, and a database by processes."""

import os
import re
from functools import cached_property
from typing import TYPE_CHECKING, Self

from .access import Sessions, Token, Tokens, hash_secret
from .database import Database
from .errors import Conflict, Forbidden, NotFound, Rejected, Unavailable, UnusableDatabase
from .invitations import MAX_INVITATIONS_AT_ONCE, Invitations, InvitationTotals
from .options import Options
from .schema import migrate, read_setting, write_setting
from .stored_survey import State, StoredSurvey
from .submission import Outcome, Submission
from .surveys import Surveys

if TYPE_CHECKING:
    from .reports import Reports

__all__ = [
    "MAX_INVITATIONS_AT_ONCE",
    "Conflict",
    "Forbidden",
    "InvitationTotals",
    "NotFound",
    "Options",
    "Outcome",
    "Rejected",
    "State",
    "Store",
    "StoredSurvey",
    "Submission",
    "Token",
    "Unavailable",
    "UnusableDatabase",
    "hash_secret",
    "open_store",
]


class Store:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.surveys = Surveys(database)
        self.invitations = Invitations(database, self.surveys)
        self.tokens = Tokens(database)
        self.sessions = Sessions(database)

    @cached_property
    def reports(self) -> "Reports":
        # The only part that needs numpy, which commands for tokens and invitations can do without.
        from .reports import Reports

        return Reports(self.database, self.surveys)

    @cached_property
    def secret_key(self) -> str:
        """Drawn when the database was made, and the same for every server on it."""
        with self.database.read() as transaction:
            return read_setting(transaction, "secret_key")

    def base_url(self) -> str | None:
        """Where the server that started last is reached, so that commands can print working links."""
        with self.database.read() as transaction:
            return read_setting(transaction, "base_url") or None

    def record_base_url(self, url: str) -> None:
        if url != self.base_url():
            with self.database.write() as transaction:
                write_setting(transaction, "base_url", url)

    def ping(self) -> None:
        """Raise `Unavailable` unless the database answers."""
        with self.database.read() as transaction:
            read_setting(transaction, "format")

    def close(self) -> None:
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def open_store(location: str | os.PathLike[str], *, create: bool = True) -> Store:
    """Open a SQLite file or a `postgresql://` URL. Without `create`, a missing database is an error."""
    database = _connect(os.fspath(location), create)
    try:
        migrate(database, create)
    except BaseException:
        database.close()
        raise
    return Store(database)


def _connect(location: str, create: bool) -> Database:
    url = re.match(r"([A-Za-z][\w+]+)://", location)
    if url is None:
        from .sqlite import SqliteDatabase

        return SqliteDatabase(location, create)
    if url[1] not in ("postgresql", "postgres"):
        raise UnusableDatabase(f"a database is a file's path or a postgresql:// URL, not {url[0]}")
    try:
        from .postgres import PostgresDatabase
    except ModuleNotFoundError:
        raise UnusableDatabase(
            'PostgreSQL needs its driver: in the Deniable folder, run pip install ".[postgres]"'
        ) from None
    return PostgresDatabase(location)
