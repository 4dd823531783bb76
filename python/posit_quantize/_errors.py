"""The exceptions and the warning of the package."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._results import Build


class Error(Exception):
    """A model, data or a folder is missing, damaged, unsupported or does not fit."""


class UsageError(Error, ValueError):
    """An option is unknown, or its value is invalid for any model."""


class BudgetError(Error):
    """No plan meets the budgets. `nearest` is the build that came closest."""

    nearest: "Build"


class QuantizeWarning(UserWarning):
    """What the command would print as a warning."""
