"""A real PostgreSQL in a temporary folder, and fixtures that run a test on both kinds of database."""

import itertools
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest

from deniable_server.store import open_store
from servers import wait_for


def _program(name):
    installed = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), key=lambda p: float(p.parts[-3]))
    found = shutil.which(name) or (installed and installed[-1])
    assert found, f"PostgreSQL's {name} is not installed; `make test` installs it"
    return str(found)


class Postgres:
    def __init__(self, folder):
        self.folder = Path(folder)
        # PostgreSQL refuses to run as root.
        self._user = {"user": "nobody", "cwd": "/"} if os.geteuid() == 0 else {}
        if self._user:
            shutil.chown(folder, "nobody")
        options = ["-D", folder, "-U", "deniable", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync"]
        subprocess.run([_program("initdb"), *options], check=True, capture_output=True, **self._user)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self._numbers = itertools.count()

    def url(self, name):
        return f"postgresql://deniable@127.0.0.1:{self.port}/{name}"

    def start(self):
        options = ["-D", self.folder, "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        self._process = subprocess.Popen(
            [_program("postgres"), *options], stderr=subprocess.DEVNULL, **self._user
        )
        wait_for(self._answers)

    def crash(self):
        """Stop with no checkpoint, so that the next start has to recover from the log."""
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait()

    def new_database(self):
        name = f"test_{next(self._numbers)}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def _answers(self):
        assert self._process.poll() is None, "PostgreSQL did not start"
        try:
            psycopg.connect(self.url("postgres")).close()
        except psycopg.OperationalError:
            return False
        return True


@contextmanager
def running_postgres():
    with tempfile.TemporaryDirectory() as folder:
        server = Postgres(folder)
        try:
            server.start()
            yield server
        finally:
            server.crash()


@pytest.fixture(scope="session")
def postgres():
    with running_postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgres"])
def location(request, tmp_path):
    if request.param == "sqlite":
        return str(tmp_path / "deniable.db")
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def store(location):
    with open_store(location) as opened:
        yield opened
