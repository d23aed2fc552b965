"""Running rules from Python. Nothing here loads Django."""

from checks.base.errors import InputError
from checks.judge.results import Status
from weir.library.checking import check
from weir.library.report import ChecksFailedError, Report, Result

__all__ = ["ChecksFailedError", "InputError", "Report", "Result", "Status", "check"]
