"""Measured numbers, kept exact so that nothing is rounded before it is compared."""

import math
from decimal import ROUND_FLOOR, Decimal
from fractions import Fraction

from checks.base.errors import CheckError
from checks.base.language import _

# A float stands only for NaN or an infinity.
Number = Fraction | float
# Python refuses to write out 4,300, which a ratio of two values must stay under.
MAX_DIGITS = 2000


def exact(cell: object) -> Number | None:
    """A driver's number as a fraction. A float counts as the decimal it prints as."""
    if cell is None:
        return None
    if isinstance(cell, int | Fraction):
        return Fraction(cell)
    if not isinstance(cell, float | Decimal):
        raise CheckError(_("The measured value is not a number."))
    decimal = Decimal(str(cell))
    if decimal.is_finite() and len(f"{decimal:f}") > MAX_DIGITS:
        raise CheckError(
            _("The measured value has more than {most:,} digits.").format(most=MAX_DIGITS)
        )
    return Fraction(decimal) if decimal.is_finite() else float(decimal)


def plain(number: Number | None) -> int | float | None:
    """The number as strict JSON can hold it: NaN and infinities become null."""
    if not isinstance(number, Fraction):
        return None
    is_too_big_for_decimals = abs(number) > 2**53
    return round(number) if number.denominator == 1 or is_too_big_for_decimals else float(number)


def show(number: Number | int | None, *, decimals: int = 2, sign: str = "") -> str:
    """The number for reading. One that is not zero never shows as zero."""
    if number is None:
        return "NULL"
    if isinstance(number, float) and not math.isfinite(number):
        return "NaN" if math.isnan(number) else f"{'-' if number < 0 else sign}∞"
    fraction = Fraction(number)
    decimal = Decimal(fraction.numerator)
    if fraction.denominator == 1:
        return f"{decimal:{sign},f}"
    decimal /= fraction.denominator
    places = max(decimals, 2 - decimal.adjusted())
    return f"{decimal:{sign},.{places}f}".rstrip("0").rstrip(".")


def floored_percent(percent: float, decimals: int = 1) -> str:
    """Rounded down, so that one failure in millions does not read as 100%."""
    floored = Decimal(f"{percent:.12f}").quantize(Decimal(10) ** -decimals, ROUND_FLOOR)
    return f"{floored.normalize():f}%"
