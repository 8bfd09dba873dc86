"""Attacks on your own table, each run on exact statistics and on protected ones.

The results come from the true rows and are charged to no budget: they are for the table's holder alone.
"""

from .differencing import differencing
from .finding import Finding
from .membership import membership
from .reconstruction import reconstruction

__all__ = ["Finding", "differencing", "membership", "reconstruction"]
