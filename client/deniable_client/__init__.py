"""Randomize survey answers on the respondent's device. Standard library only."""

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
    "DeniableError",
    "InvalidAnswer",
    "InvalidDesign",
    "InvalidInput",
    "InvalidReport",
    "Question",
    "Refused",
    "Report",
    "Survey",
    "Unreachable",
]
