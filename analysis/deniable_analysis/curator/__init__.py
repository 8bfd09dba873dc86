"""Differentially private releases from a table of true rows that you hold."""

from .curator import Curator, ledger_path
from .domain import Bins
from .odometer import Ledger, Odometer
from .release import Release

__all__ = ["Bins", "Curator", "Ledger", "Odometer", "Release", "ledger_path"]
