from functools import partial

import pytest
from jinja2 import FileSystemBytecodeCache

from console_forms import Visitor
from deniable_server.app import create_app
from deniable_server.service import surveys
from sent_reports import open_designed


@pytest.fixture(scope="session")
def compiled_templates(tmp_path_factory):
    return FileSystemBytecodeCache(str(tmp_path_factory.mktemp("templates")))


@pytest.fixture
def app(tmp_path, compiled_templates):
    app = create_app(tmp_path / "console.db")
    app.testing, app.jinja_env.bytecode_cache = True, compiled_templates
    yield app
    app.extensions["store"].close()


@pytest.fixture
def store(app):
    return app.extensions["store"]


@pytest.fixture
def owner(app, store):
    return Visitor(app, store.tokens.create("admin", "owner"))


@pytest.fixture
def draft(store):
    """Store a draft. Returns a function that reads it back."""

    def make(content):
        surveys.create_draft(store, content | {"id": "campus"})
        return lambda: store.surveys.get("campus").document

    return make


@pytest.fixture
def opened(store):
    return partial(open_designed, store)
