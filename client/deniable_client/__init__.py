"""Randomize survey answers on the respondent's device. Standard library only."""

from .client import Client, Receipt
from .errors import (
    BudgetExceeded,
    DeniableError,
    InvalidAnswer,
    InvalidDesign,
    InvalidInput,
    InvalidReport,
    Refused,
    Unreachable,
)
from .questions import Question
from .report import Report
from .survey import Survey

__all__ = [
    "BudgetExceeded",
    "Client",
    "DeniableError",
    "InvalidAnswer",
    "InvalidDesign",
    "InvalidInput",
    "InvalidReport",
    "Question",
    "Receipt",
    "Refused",
    "Report",
    "Survey",
    "Unreachable",
]
