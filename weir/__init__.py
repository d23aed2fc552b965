"""The Django project, the `weir` command, and `weir.check`, which needs neither."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from weir.library import ChecksFailedError, InputError, Report, Result, Status, check

__all__ = ["ChecksFailedError", "InputError", "Report", "Result", "Status", "check"]


def __getattr__(name: str) -> Any:
    """They load on first use, since every command imports this package."""
    if name not in __all__:
        raise AttributeError(f"module 'weir' has no attribute '{name}'")
    return getattr(import_module("weir.library"), name)
