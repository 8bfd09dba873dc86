"""Design surveys and turn randomized reports into estimates.

Names load on first use, so a command pays only for the libraries that it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .audits import audit as audit
    from .counts import Counts as Counts
    from .curator import Curator as Curator
    from .curator.survey_rows import synthesize_survey as synthesize_survey
    from .designer import load_survey as load_survey
    from .estimates import estimate as estimate
    from .explanation import explain as explain
    from .files import read_table as read_table
    from .files.exports import read_reports as read_reports
    from .files.exports import save_reports as save_reports
    from .files.exports import save_results as save_results
    from .inference.crosstabs import crosstab as crosstab
    from .inference.diagnostics import check_controls as check_controls
    from .inference.diagnostics import check_design as check_design
    from .inference.diagnostics import fake_report_bounds as fake_report_bounds
    from .inference.differences import compare as compare
    from .inference.dishonesty import cheater_detection as cheater_detection
    from .inference.dishonesty import lie_detector as lie_detector
    from .inference.sequences import confidence_sequence as confidence_sequence
    from .inference.shares import prevalence as prevalence
    from .inference.shares import share as share
    from .models.newton import NoFit as NoFit
    from .models.regression import regress as regress
    from .planner import plan as plan
    from .randomize import randomize_table as randomize_table
    from .report_table import ReportTable as ReportTable
    from .simulator import simulate as simulate
    from .studies.designs import Design as Design
    from .studies.designs import parse_design as parse_design
    from .studies.responses import DesignByRow as DesignByRow
    from .studies.study import Study as Study
    from .studies.study import read_study as read_study
    from .xlsform import import_xlsform as import_xlsform

_MODULES = {
    "audit": "audits",
    "Counts": "counts",
    "Curator": "curator",
    "synthesize_survey": "curator.survey_rows",
    "load_survey": "designer",
    "estimate": "estimates",
    "explain": "explanation",
    "read_table": "files",
    "read_reports": "files.exports",
    "save_reports": "files.exports",
    "save_results": "files.exports",
    "crosstab": "inference.crosstabs",
    "check_controls": "inference.diagnostics",
    "check_design": "inference.diagnostics",
    "fake_report_bounds": "inference.diagnostics",
    "compare": "inference.differences",
    "cheater_detection": "inference.dishonesty",
    "lie_detector": "inference.dishonesty",
    "confidence_sequence": "inference.sequences",
    "prevalence": "inference.shares",
    "share": "inference.shares",
    "NoFit": "models.newton",
    "regress": "models.regression",
    "plan": "planner",
    "randomize_table": "randomize",
    "ReportTable": "report_table",
    "simulate": "simulator",
    "Design": "studies.designs",
    "parse_design": "studies.designs",
    "DesignByRow": "studies.responses",
    "Study": "studies.study",
    "read_study": "studies.study",
    "import_xlsform": "xlsform",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
