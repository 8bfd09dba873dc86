import pytest

from console_forms import Visitor
from deniable_server.app import create_app


@pytest.fixture
def app(tmp_path):
    app = create_app(tmp_path / "console.db")
    app.testing = True
    yield app
    app.extensions["store"].close()


@pytest.fixture
def store(app):
    return app.extensions["store"]


@pytest.fixture
def owner(app, store):
    return Visitor(app, store.tokens.create("admin", "owner"))
