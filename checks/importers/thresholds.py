"""Other tools' thresholds as alarms that agree with them at the very edge."""

import math
import re
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from fractions import Fraction

from checks.importers.imported import UntranslatableError
from checks.judge.alarms import OPERATORS

_NUMBER = re.compile(r"[-+]?(\d{1,40}(\.\d{0,40})?|\.\d{1,40})([eE][-+]?\d\d?)?", re.ASCII)
_OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "=": "!=", "!=": "="}
_FLOAT_DIGITS = 15


def is_number(written: object) -> bool:
    return bool(_NUMBER.fullmatch(str(written).strip()))


def number(written: object, key: str = "A bound") -> Decimal:
    if not is_number(written):
        raise UntranslatableError(f"{key} must be a number.")
    return Decimal(str(written).strip())


def fit_outliers(low: object, high: object) -> bool:
    """Whether `outliers` judges by these bounds as a comparison in SQL does, in any column.

    With no upper bound SQL lets NaN pass. A bound that no float holds depends on the column's type.
    """
    bounds = [high] if low is None else [low, high]
    return all(is_number(b) and Fraction(number(b)) == Fraction(float(number(b))) for b in bounds)


@dataclass(frozen=True)
class Zone:
    """The numbers that meet all of some comparisons, or any of them."""

    comparisons: tuple[tuple[str, Decimal], ...]
    needs_all: bool = True

    @classmethod
    def of(cls, operator: str, bound: object) -> "Zone":
        return cls(((operator, number(bound)),))

    @classmethod
    def between(
        cls, low: object, high: object, strict_min: bool = False, strict_max: bool = False
    ) -> "Zone":
        """None is no bound."""
        bounds = {">" if strict_min else ">=": low, "<" if strict_max else "<=": high}
        given = {sign: number(bound) for sign, bound in bounds.items() if bound is not None}
        if list(given) == [">=", "<="] and given[">="] == given["<="]:
            return cls.of("=", low)
        return cls(tuple(given.items()))

    @property
    def inverse(self) -> "Zone":
        opposite = tuple((_OPPOSITES[sign], bound) for sign, bound in self.comparisons)
        return Zone(opposite, not self.needs_all)

    def holds(self, value: int) -> bool:
        answers = (OPERATORS[sign](value, bound) for sign, bound in self.comparisons)
        return all(answers) if self.needs_all else any(answers)

    @property
    def tells_only_none_from_some(self) -> bool:
        """Whether all counts from 1 up are judged alike."""
        near = (int(bound) + step for _sign, bound in self.comparisons for step in (-1, 0, 1))
        return len({self.holds(max(count, 1)) for count in (1, *near)}) == 1

    def before_rounding(self, places: int) -> "Zone":
        """The percentages that are in this zone once Python has rounded them."""
        step, comparisons = Decimal(1).scaleb(-places), []
        for sign, bound in self._inequalities.comparisons:
            # The lowest rounded number that is on the upper side of the comparison.
            steps = (bound / step).to_integral(
                ROUND_CEILING if sign in ("<", ">=") else ROUND_FLOOR
            )
            first = steps * step + (0 if sign in ("<", ">=") else step)
            edge = first - step / 2
            upper = ">=" if round(float(edge), places) >= float(first) else ">"
            comparisons.append((upper if ">" in sign else _OPPOSITES[upper], edge))
        needs_all = self._inequalities.needs_all
        # None is negative, so such a bound would only puzzle whoever reads the alarm.
        idle = ">" if needs_all else "<"
        telling = [(sign, edge) for sign, edge in comparisons if edge >= 0 or idle not in sign]
        return Zone(tuple(telling or comparisons), needs_all)

    def as_floats(self, steps: float = 0.5) -> "Zone":
        """A bound with all of a float's digits stands for any number that gives that float.

        Where the tool's own arithmetic rounds, that is any within more `steps` between floats.
        """
        if all(len(b.normalize().as_tuple().digits) < _FLOAT_DIGITS for _, b in self.comparisons):
            return self
        comparisons = []
        for sign, bound in self._inequalities.comparisons:
            room = Decimal(math.ulp(float(bound)) * (-steps if sign in ("<", ">=") else steps))
            comparisons.append((sign, Context(prec=21).add(Decimal(float(bound)), room)))
        return Zone(tuple(comparisons), self._inequalities.needs_all)

    def alarm(self, measure: str = "value") -> str:
        """It holds for the numbers in this zone."""
        if not self.comparisons:
            return Zone(((">", Decimal(0)), ("<=", Decimal(0))), not self.needs_all).alarm(measure)
        unit = "%" if measure.startswith(("percent", "change")) else ""
        return (" and " if self.needs_all else " or ").join(
            f"{measure} {sign} {_plain(bound)}{unit}" for sign, bound in self.comparisons
        )

    @property
    def _inequalities(self) -> "Zone":
        match self.comparisons:
            case (("=", bound),):
                return Zone(((">=", bound), ("<=", bound)))
            case (("!=", bound),):
                return Zone((("<", bound), (">", bound)), needs_all=False)
        return self


def _plain(bound: Decimal) -> str:
    text = f"{bound:f}"
    return text.rstrip("0").removesuffix(".") if "." in text else text
