"""Where printed links point."""

import click

from ..service.links import check_base_url
from ..store import Store

DEFAULT_BASE_URL = "http://127.0.0.1:8000"

base_url_option = click.option(
    "--base-url",
    envvar="DENIABLE_BASE_URL",
    show_envvar=True,
    metavar="URL",
    help="The server's public address.  [default: where `deniable serve` last ran on this database]",
    callback=lambda _context, _option, url: url and check_base_url(url),
)


def base_url_for(store: Store, given: str | None) -> str:
    return given or store.base_url() or DEFAULT_BASE_URL
