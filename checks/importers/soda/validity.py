"""Which of a column's values Soda takes for missing, and which of the rest for invalid.

Soda puts a column's name into SQL as it is written, and so do these conditions.
"""

from dataclasses import dataclass

from checks.importers.conditions import is_plain_regex
from checks.importers.imported import Keys, UntranslatableError, list_of, text_of
from checks.importers.soda.formats import FORMATS, MONEY, NUMBERS
from checks.importers.thresholds import fit_outliers, number

_TESTS = ("values", "format", "regex")
_COMPARISONS = {"min": ">=", "max": "<=", "length": "=", "min length": ">=", "max length": "<="}
KEYS = {
    "include null",
    *(f"{kind} {test}" for kind in ("missing", "valid", "invalid") for test in _TESTS),
    *(f"valid {test}" for test in _COMPARISONS),
}


def bare(name: str) -> str:
    """A column's name without its quotes. One that has none is in lower case, as SQL reads it."""
    return name[1:-1] if name[:1] in '"`[' else name.lower()


def merged(own: Keys, for_column: Keys) -> Keys:
    """A check's keys with those under `configurations for`, of which Soda uses no `invalid` one."""
    shared = {key: value for key, value in for_column.items() if not key.startswith("invalid")}
    lists = [key for key in ("missing values", "valid values") if key in own and key in shared]
    return shared | own | {key: list_of(own[key], key) + list_of(shared[key], key) for key in lists}


def _text(text: str) -> str:
    """Some databases read a backslash in a string as an escape, and others do not."""
    if "\\" not in text:
        return "'" + text.replace("'", "''") + "'"
    stand_in = next(chr(code) for code in range(0xA6, 0xD800) if chr(code) not in text)
    return "REPLACE({}, '{}', CHR(92))".format(_text(text.replace("\\", stand_in)), stand_in)


@dataclass(frozen=True)
class Validity:
    column: str
    keys: Keys

    def missing_rule(self) -> Keys:
        if self._given("missing") <= {"values"}:
            values = [None, *self._values("missing values")]
            return {"template": "nulls", "columns": [bare(self.column)], "null_values": values}
        return self._rule(f"NOT ({self._is_missing})") | {"dimension": "completeness"}

    def invalid_rule(self, *, needs_all_rows: bool) -> Keys:
        """A percentage is of all rows, and `outliers` can leave NULLs out only altogether."""
        if not (self._given("valid") or self._given("invalid")):
            return self._rule("1 = 1")
        if not (self._given("missing") or self._includes_null) and (test := self._as_outliers()):
            keys = {"template": "outliers", "column": bare(self.column)} | test
            if "allowed" in test:
                return keys | {"allowed": [*test["allowed"], None]}
            if test.keys() & {"forbidden", "forbidden_regex"}:
                return keys
            if not needs_all_rows:
                return keys | {"ignore_nulls": True}
        tests = [f"NOT ({self._is_valid})"] if self._is_valid else []
        is_wrong = " OR ".join(tests + self._tests("invalid"))
        return self._rule(f"NOT (NOT ({self._is_missing}) AND ({is_wrong}){self._or_null})")

    @property
    def is_usable(self) -> str:
        """True for the rows that `valid_count` counts and that aggregates use."""
        invalid = " OR ".join(self._tests("invalid"))
        test = self._is_valid or (invalid and f"NOT ({invalid})")
        return f"NOT ({self._is_missing})" + (f" AND ({test}){self._or_null}" if test else "")

    @property
    def amount(self) -> str | None:
        """The number in a text, if the column's format is one of numbers."""
        written = str(self.keys.get("valid format"))
        if written in MONEY:
            raise UntranslatableError("Weir does not read amounts of money out of text.")
        if written not in NUMBERS:
            return None
        digits = f"REPLACE(REPLACE(REPLACE({self.column}, ' ', ''), '%', ''), ',', '.')"
        is_number = self._matches(FORMATS[written])
        return f"CASE WHEN {is_number} THEN CAST({digits} AS DOUBLE PRECISION) END"

    def _rule(self, sql: str) -> Keys:
        return {"template": "row_condition", "sql": sql, "about": [bare(self.column)]}

    def _as_outliers(self) -> Keys | None:
        valid, invalid, keys = self._given("valid"), self._given("invalid"), self.keys
        if valid and invalid:
            return None
        kind, key = ("valid", "allowed") if valid else ("invalid", "forbidden")
        if (valid or invalid) == {"values"}:
            return {key: self._values(f"{kind} values")}
        if (valid or invalid) in ({"format"}, {"regex"}):
            (pattern,) = self._patterns(kind)
            is_plain = "format" in valid | invalid or is_plain_regex(pattern)
            return {f"{key}_regex": pattern} if is_plain else None
        low, high = keys.get("valid min"), keys.get("valid max")
        if valid and valid <= {"min", "max"} and fit_outliers(low, high):
            return {"min": low, "max": high}
        if valid == {"length"}:
            return {"min_length": keys["valid length"], "max_length": keys["valid length"]}
        if valid and valid <= {"min length", "max length"}:
            return {test.replace(" ", "_"): keys[f"valid {test}"] for test in sorted(valid)}
        return None

    def _given(self, kind: str) -> set[str]:
        given = (key.partition(" ") for key, value in self.keys.items() if value not in (None, []))
        return {test for first, _space, test in given if first == kind}

    def _values(self, key: str) -> list[str]:
        values = list_of(self.keys.get(key) or [], key)
        if None in values:
            raise UntranslatableError(f"Soda takes no null in {key}.")
        return values

    def _patterns(self, kind: str) -> list[str]:
        patterns = []
        if (name := self.keys.get(f"{kind} format")) is not None:
            if text_of(name, "A format") not in FORMATS:
                raise UntranslatableError(f"Weir does not have the format {name}. Give a regex.")
            patterns.append(FORMATS[name])
        if (pattern := self.keys.get(f"{kind} regex")) is not None:
            # Soda puts it into SQL as it is, so a quote has to be written twice.
            patterns.append(text_of(pattern, "A regex").replace("''", "'"))
        return patterns

    def _matches(self, pattern: str) -> str:
        return f"REGEXP_LIKE({self.column}, {_text(pattern)})"

    def _tests(self, kind: str) -> list[str]:
        values = ", ".join(map(_text, self._values(f"{kind} values")))
        listed = [f"{self.column} IN ({values})"] if values else []
        return [*listed, *map(self._matches, self._patterns(kind))]

    @property
    def _is_missing(self) -> str:
        return " OR ".join([f"{self.column} IS NULL", *self._tests("missing")])

    @property
    def _is_valid(self) -> str:
        tests = self._tests("valid")
        for test, sign in _COMPARISONS.items():
            if (bound := self.keys.get(f"valid {test}")) is not None:
                measured = f"LENGTH({self.column})" if "length" in test else self.amount
                tests.append(f"{measured or self.column} {sign} {number(bound, f'valid {test}')}")
        return " AND ".join(tests)

    @property
    def _includes_null(self) -> bool:
        return str(self.keys.get("include null")).lower() == "true"

    @property
    def _or_null(self) -> str:
        return f" OR {self.column} IS NULL" if self._includes_null else ""
