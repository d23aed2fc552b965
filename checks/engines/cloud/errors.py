"""The sentences that the cloud warehouses' failures are told in."""

from checks.base.errors import CheckError, QuotingError, SourceError, SourceUnavailableError
from checks.base.language import _


def cannot_connect(reason: str, *, is_temporary: bool) -> SourceError:
    kind = SourceUnavailableError if is_temporary else SourceError
    return kind(_("Cannot connect: {reason}").format(reason=reason))


def lost(reason: str) -> SourceUnavailableError:
    return SourceUnavailableError(_("Lost the connection: {reason}").format(reason=reason))


def says(product: str, reason: str, kind: type[CheckError] = QuotingError) -> CheckError:
    """For a reason that cannot quote a row."""
    return kind(_("{product} says: {reason}").format(product=product, reason=reason))
