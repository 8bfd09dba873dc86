"""The researcher's pages. They hold no logic of their own: each calls what the CLI and the API call."""

from . import account, builder, cross_tables, life_cycle, new_survey, results, sharing
from .pages import blueprint

__all__ = [
    "account",
    "blueprint",
    "builder",
    "cross_tables",
    "life_cycle",
    "new_survey",
    "results",
    "sharing",
]
