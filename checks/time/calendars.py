"""The days on which data is expected to be unusual: public holidays, and dates of one's own."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, timedelta
from functools import cache, lru_cache
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from checks.base.errors import suggestion
from checks.base.fields import Model, Name
from checks.base.language import _

MAX_DATES = 2_000

_DAY = timedelta(days=1)
_OWN_DATE = re.compile(r"(\d{4}-)?\d\d-\d\d", re.ASCII)


@cache
def holiday_codes() -> dict[str, str]:
    """The name of each country and stock exchange, by each of its codes."""
    from holidays.registry import COUNTRIES, FINANCIAL

    return {
        code: re.sub(r"(?<=[a-z])(?=[A-Z])", " ", names[0])
        for names in [*FINANCIAL.values(), *COUNTRIES.values()]
        for code in names
        if code.isupper()
    }


def _known_code(text: str) -> str:
    from holidays import country_holidays

    codes = holiday_codes()
    by_name = {name.upper(): code for code, name in reversed(codes.items())}
    country, has_region, region = text.strip().upper().partition("-")
    country = country if country in codes else by_name.get(country, "")
    if not country:
        raise ValueError(
            _("'{code}' is not a holiday calendar like US, DE-BY or NYSE.{hint}").format(
                code=text, hint=suggestion(text, list(codes.values()))
            )
        )
    if not has_region:
        return country
    regions = {each.upper(): each for each in country_holidays(country).subdivisions}
    if region not in regions:
        known = _(" Its regions are {regions}.").format(regions=", ".join(regions.values()))
        raise ValueError(
            _("{country} has no region '{region}'.{known}").format(
                country=country, region=region, known=known if regions else ""
            )
        )
    return f"{country}-{regions[region]}"


def _own_date(text: str) -> str:
    try:
        if not (found := _OWN_DATE.fullmatch(text)):
            raise ValueError
        date.fromisoformat(text if found[1] else f"2000-{text}")
    except ValueError:
        raise ValueError(
            _("'{text}' is not a date like 2026-11-27, or 12-24 for every year.").format(text=text)
        ) from None
    return text


class Calendar(Model):
    """With neither key it still knows month ends. Written as text, it is what `parse` takes."""

    # A country, with or without a region, or a stock exchange.
    holidays: Annotated[Name, AfterValidator(_known_code)] | None = None
    dates: Annotated[
        tuple[Annotated[Name, AfterValidator(_own_date)], ...],
        Field(max_length=MAX_DATES),
        BeforeValidator(lambda given: [given] if isinstance(given, str) else given),
        AfterValidator(lambda dates: tuple(sorted(set(dates)))),
    ] = ()

    @model_validator(mode="wrap")
    @classmethod
    def _from_text(cls, data: Any, validate: Any) -> Any:
        if isinstance(data, str):
            parts = [part for each in data.split(",") if (part := each.strip())]
            codes = ", ".join(part for part in parts if not part[0].isdigit())
            data = {"holidays": codes or None, "dates": [p for p in parts if p[0].isdigit()]}
        return validate(data)

    @classmethod
    def parse(cls, text: str) -> Self:
        """A code and dates with commas between, as in `US-IL,12-24,2026-11-27`."""
        return cls.model_validate(text)

    def __bool__(self) -> bool:
        return bool(self.holidays or self.dates)

    def holiday(self, day: date) -> str | None:
        """The name of a public holiday, or one's own date as it was written. None on other days."""
        return _holidays(self, day.year).get(day.toordinal())

    def is_holiday(self, day: date) -> bool:
        """Whether it is a public holiday or one's own date."""
        return self.holiday(day) is not None

    def is_next_to_holiday(self, day: date) -> bool:
        """Whether the day before or the day after is a holiday."""
        return self.is_holiday(day - _DAY) or self.is_holiday(day + _DAY)

    @staticmethod
    def is_month_end(day: date) -> bool:
        """Whether it is the month's last day, or its last from Monday to Friday."""
        to_next_weekday = 3 if day.weekday() == 4 else 1
        return (day + to_next_weekday * _DAY).month != day.month


NO_CALENDAR = Calendar.model_construct()


@lru_cache(maxsize=256)
def _holidays(calendar: Calendar, year: int) -> Mapping[int, str]:
    """By the day's ordinal, which a date shares with its times."""
    found = {}
    for text in calendar.dates:
        day = text if len(text) > len("12-24") else f"{year:04}-{text}"
        with suppress(ValueError):  # 02-29, in another year than a leap year.
            found[date.fromisoformat(day).toordinal()] = text
    if calendar.holidays:
        from holidays import country_holidays

        country, _dash, region = calendar.holidays.partition("-")
        public = country_holidays(country, region or None, years=year, language="en_US")
        found |= {day.toordinal(): name for day, name in public.items()}
    return found
