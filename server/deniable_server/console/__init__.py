"""The researcher's pages. They hold no logic of their own: each calls what the CLI and the API call."""

from importlib.resources import files

from flask import Blueprint

blueprint = Blueprint(
    "console",
    __name__,
    static_folder=str(files("deniable_templates") / "static"),
    static_url_path="/static",
)
