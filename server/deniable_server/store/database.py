"""The little that differs between SQLite and PostgreSQL. All other SQL is written once, with `?`."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any

ID_BYTES = 16
Row = tuple[Any, ...]


class Transaction(ABC):
    @abstractmethod
    def run(self, sql: str, *parameters: object) -> int:
        """Execute a statement, and say how many rows it changed."""

    @abstractmethod
    def rows(self, sql: str, *parameters: object) -> list[Row]: ...

    def value(self, sql: str, *parameters: object) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(sql, *parameters)
        return rows[0][0] if rows else None

    @abstractmethod
    def stream(self, sql: str, rows_at_once: int) -> Iterator[list[Row]]: ...

    @abstractmethod
    def insert(self, table: str, rows: Iterable[Sequence[object]]) -> None: ...

    @abstractmethod
    def create_table(self, name: str, columns: str) -> None: ...

    @abstractmethod
    def table_names(self) -> list[str]: ...

    @abstractmethod
    def lock(self, number: int, *, shared: bool = False) -> None:
        """Hold a lock of this number against other writers until the transaction ends."""

    @abstractmethod
    def known_ids(self, table: str, ids: Sequence[bytes]) -> set[bytes]:
        """Those of `ids` that a report table already has."""

    @abstractmethod
    def insert_reports(self, table: str, records: Sequence[bytes]) -> int:
        """Add records of one length, each an id and then its content. Says how many ids were new."""

    @abstractmethod
    def contents_between(self, table: str, after: bytes, last: bytes) -> bytes:
        """The contents of the reports with `after < id <= last`, joined."""


class Database(ABC):
    # Safe to show: it holds no password.
    name: str
    # Ends a SELECT that claims a row which no other writer holds.
    unless_taken: str

    @abstractmethod
    def read(self, table: str | None = None) -> AbstractContextManager[Transaction]:
        """One snapshot. A report table that it will read must be named, to keep it from being rewritten."""

    @abstractmethod
    def write(self) -> AbstractContextManager[Transaction]:
        """A transaction that is on disk once the block has ended without an error."""

    @abstractmethod
    def prepare(self) -> None:
        """Make the settings that last, once the database is known to be ours or empty."""

    @abstractmethod
    def scrub(self, report_tables: Sequence[str]) -> None:
        """Rewrite storage so that it keeps neither deleted rows nor the order of arrival in these tables."""

    @abstractmethod
    def empty_log(self, *, wait: bool = True) -> bool:
        """Move all changes from the write-ahead log into the tables, and say whether that could be done."""

    @abstractmethod
    def close(self) -> None: ...
