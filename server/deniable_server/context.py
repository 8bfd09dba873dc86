"""What a request finds in its app."""

from flask import current_app, request

from .store import Store


def store() -> Store:
    found: Store = current_app.extensions["store"]
    return found


def base_url() -> str:
    """Where links point: the configured public address, or else the one that this request came to."""
    return str(current_app.config["BASE_URL"] or request.url_root.rstrip("/"))
