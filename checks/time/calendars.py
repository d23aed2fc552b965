"""The days on which data is expected to be unusual: public holidays, and dates of one's own."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from datetime import MINYEAR, date, timedelta
from functools import cache, lru_cache
from typing import Annotated, Any, NamedTuple, Self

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
    country = by_name.get(codes.get(country, country).upper(), "")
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

    @classmethod
    def of_spec(cls, spec: Mapping[str, Any]) -> "Calendar":
        """From what `spec` gave, which needs no checking."""
        return cls.model_construct(
            holidays=spec.get("holidays"), dates=tuple(spec.get("dates", ()))
        )

    @property
    def spec(self) -> dict[str, Any]:
        """As a rule file would hold it."""
        return self.model_dump(mode="json", exclude_defaults=True)

    def __bool__(self) -> bool:
        return bool(self.holidays or self.dates)

    def holiday(self, day: date) -> str | None:
        """The name of a public holiday, or one's own date as it was written. None on other days."""
        public = _public(self.holidays, day.year).names.get(day.toordinal())
        return public or _own(self.dates, day.year).get(day.toordinal())

    def is_holiday(self, day: date) -> bool:
        """Whether it is a public holiday or one's own date."""
        return self.holiday(day) is not None

    def is_own_date(self, day: date) -> bool:
        return day.toordinal() in _own(self.dates, day.year)

    def is_made_up(self, day: date) -> bool:
        """Whether it is a weekend day that is worked in return for a holiday, as in China."""
        return day.toordinal() in _public(self.holidays, day.year).made_up

    def same_days_last_year(self, day: date) -> list[date]:
        """The same weekday 52 weeks before, the same date, and the same holiday if it moves."""
        if day.year <= MINYEAR + 1:
            return []
        same_date = day.replace(year=day.year - 1, day=min(day.day, 28 if day.month == 2 else 31))
        found = {day - 364 * _DAY, same_date}
        if name := self.holiday(day):
            around = (same_date + n * _DAY for n in sorted(range(-35, 36), key=abs))
            found.add(next((each for each in around if self.holiday(each) == name), same_date))
        return sorted(found)


NO_CALENDAR = Calendar.model_construct()


class _Year(NamedTuple):
    """Days are ordinals, which a date shares with its times."""

    names: Mapping[int, str]
    made_up: Collection[int]


@lru_cache(maxsize=256)
def _public(code: str | None, year: int) -> _Year:
    if code is None:
        return _Year({}, ())
    from holidays import country_holidays

    country, _dash, region = code.partition("-")
    found = country_holidays(country, region or None, years=year, language="en_US")
    names = {day.toordinal(): name for day, name in found.items()}
    return _Year(names, {day.toordinal() for day in found.weekend_workdays})


@lru_cache(maxsize=256)
def _own(dates: tuple[str, ...], year: int) -> Mapping[int, str]:
    found = {}
    for text in dates:
        day = text if len(text) > len("12-24") else f"{year:04}-{text}"
        with suppress(ValueError):  # 02-29, in another year than a leap year.
            found[date.fromisoformat(day).toordinal()] = text
    return found
