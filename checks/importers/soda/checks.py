"""One check in SodaCL as one rule."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from checks.importers import conditions
from checks.importers.imported import Keys, UntranslatableError, all_of, enclosed, text_of
from checks.importers.soda import validity
from checks.importers.soda.schema import as_schema
from checks.importers.soda.validity import Validity, bare
from checks.importers.thresholds import Zone, number

NAME = r'(?:"[^"]+"|`[^`]+`|\[[^\]]+\]|[^\s,()\[\]"`]+)'
_METRIC = re.compile(
    r"(?:(?P<change>change(?: [\w ]+?)?) for )?(?P<metric>\w+) ?(?:\((?P<arguments>[^()]*)\))?"
    r" ?(?P<threshold>.*)"
)
_COMPARISON = re.compile(r"(?P<sign>!=|<>|[<>]=?|=) ?(?P<bound>[^<>=]+)")
_BETWEEN = re.compile(
    r"(?P<not>not )?between (?P<open>[(\[]?) ?(?P<low>[^a]+) and (?P<high>[^)\]]+)(?P<close>[)\]]?)"
)
_REFERENCE = re.compile(
    rf"values in (?P<own>\([^()]+\)|{NAME}) must (?P<not>not )?exist in (?P<table>{NAME}) ?"
    rf"(?P<theirs>\([^()]+\)|{NAME})"
)
_SAME_COUNT = re.compile(rf"row_count same as (?P<table>{NAME})(?: \[(?P<filter>[^\]]+)\])?")
_FORMER_FRESHNESS = re.compile(rf"^freshness using ({NAME})")
_DURATION = re.compile(r"(?:(\d{1,9})d)? ?(?:(\d{1,9})h)? ?(?:(\d{1,9})m)?")
_ANY = Zone.of(">", 0)

# These cannot change a verdict.
_DESCRIPTIVE = {"name", "identity", "attributes", "samples limit", "samples columns"}
_DESCRIPTIVE |= {"collect failed rows", "failed rows query"}
_FUNCTIONS = {
    **{each: each for each in ("min", "max", "avg", "sum", "stddev", "stddev_pop", "variance")},
    **{each: each for each in ("min_length", "max_length", "avg_length")},
    "stddev_samp": "stddev",
    "var_samp": "variance",
    "var_pop": "variance_pop",
    "percentile": "quantile",
    "percentile_disc": "quantile",
}
# By what is compared with: the end of the name of Weir's measure.
_BASES = {"": "prev", "same day last week": "7d", "avg last 7": "avg_7d", "avg last 30": "avg_30d"}


@dataclass
class Settings:
    """What a file says of a table outside its checks."""

    filters: dict[str, str] = field(default_factory=dict)
    columns: dict[str, Keys] = field(default_factory=dict)


@dataclass
class SodaCheck:
    line: str
    keys: Keys
    # None under `checks:`.
    table: str | None
    settings: Mapping[str, Settings]

    def as_rule(self) -> Keys:
        line = _FORMER_FRESHNESS.sub(r"freshness(\1)", " ".join(self.line.split()))
        if line == "schema":
            self._allow("warn", "fail")
            return self._on_table(as_schema(self.keys.get("fail"), self.keys.get("warn")))
        if line == "failed rows":
            return self._failed_rows()
        if found := _REFERENCE.fullmatch(line):
            return self._on_table(self._reference(found))
        if line.startswith("row_count same as "):
            return self._on_table(self._same_count(line))
        if line.startswith(("anomaly ", "distribution_difference", "group by", "group evolution")):
            raise UntranslatableError(
                "Weir has no rule that would give the verdict of this kind of check. See its "
                "dynamic thresholds and group_by."
            )
        if not (found := _METRIC.fullmatch(line)):
            raise UntranslatableError("Weir cannot read this check.")
        return self._metric(found)

    def _allow(self, *keys: str) -> None:
        if unknown := [key for key in self.keys if key not in {*keys, *_DESCRIPTIVE}]:
            raise UntranslatableError(f"Weir does not know the key {unknown[0]} in this check.")

    def _on_table(self, keys: Keys) -> Keys:
        if self.table is None:
            raise UntranslatableError("This check must be under checks for TABLE.")
        return keys

    def _sql(self, key: str) -> str:
        return text_of(self.keys.get(key), key).strip().rstrip(";")

    @property
    def _filter(self) -> str | None:
        return self._sql("filter") if "filter" in self.keys else None

    def _zones(self, threshold: str = "", *, in_minutes: bool = False) -> dict[str, Zone]:
        """Where it fails (`alarm`) and where it warns. A threshold on its line overrules both."""
        if threshold:
            return {"alarm": _zone(threshold, in_minutes=in_minutes).inverse}
        zones = {}
        for key, ours in {"fail": "alarm", "warn": "warn"}.items():
            if key in self.keys:
                words = " ".join(text_of(self.keys[key], key).split())
                if not words.startswith("when "):
                    raise UntranslatableError(f"{key} must start with when.")
                zones[ours] = _zone(words.removeprefix("when "), in_minutes=in_minutes)
        return zones

    def _failed_rows(self) -> Keys:
        self._allow("warn", "fail", "fail condition", "fail query")
        zones = self._zones() or {"alarm": _ANY}
        if "fail condition" not in self.keys:
            return {"template": "sql_assertion", "sql": self._sql("fail query")} | _alarms(zones)
        sql = f"NOT COALESCE({enclosed(self._sql('fail condition'))}, FALSE)"
        return self._on_table({"template": "row_condition", "sql": sql} | _counting(zones))

    def _reference(self, found: re.Match[str]) -> Keys:
        self._allow()
        own, theirs = re.findall(NAME, found["own"]), re.findall(NAME, found["theirs"])
        if len(own) != len(theirs):
            raise UntranslatableError("The two lists of columns differ in length.")
        if len(own) == 1 and not found["not"]:
            keys = {"template": "reference", "columns": {bare(own[0]): bare(theirs[0])}}
            return keys | {"against": {"table": found["table"]}, "allow_empty": True}
        # Soda judges a key that is partly NULL, and `reference` leaves it out.
        is_filled = " OR ".join(f"own.{each} IS NOT NULL" for each in own)
        equal = " AND ".join(f"own.{a} = other.{b}" for a, b in zip(own, theirs, strict=True))
        sql = (
            f"SELECT own.* FROM ${{data()}} AS own LEFT JOIN {found['table']} AS other ON {equal} "
            f"WHERE ({is_filled}) AND other.{theirs[0]} IS {'NOT ' if found['not'] else ''}NULL"
        )
        return {"template": "sql_assertion", "sql": sql, "about": list(map(bare, own))}

    def _same_count(self, line: str) -> Keys:
        self._allow()
        if not (found := _SAME_COUNT.fullmatch(line)):
            raise UntranslatableError("Weir compares row counts only within one data source.")
        other = f"SELECT COUNT(*) FROM {found['table']}"
        if name := found["filter"]:
            other += f" WHERE {enclosed(filter_of(self.settings, found['table'], name))}"
        keys = {"template": "table_condition", "sql": f"COUNT(*) = ({other})"}
        return keys | {"dimension": "consistency"}

    def _metric(self, found: re.Match[str]) -> Keys:
        metric, arguments = found["metric"], re.findall(NAME, found["arguments"] or "")
        self._allow(
            "warn", "fail", "filter", f"{metric} query", f"{metric} expression", *validity.KEYS
        )
        zones = self._zones(found["threshold"], in_minutes=metric == "freshness")
        if not zones:
            raise UntranslatableError("The check has no threshold.")
        if f"{metric} query" in self.keys:
            keys = {"template": "sql_metric", "sql": self._sql(f"{metric} query")} | _alarms(zones)
        else:
            # Whatever is compared with its past must be counted as Soda counts it.
            keys = self._on_table(self._measure(metric, arguments, zones, bool(found["change"])))
            keys["filter"] = all_of([self._filter, keys.get("filter")])
        if not found["change"]:
            return keys
        base = " ".join(found["change"].replace("percent", "").split()[1:])
        if base not in _BASES or metric.endswith("_percent") or metric == "freshness":
            raise UntranslatableError("Weir has no measure for this kind of change.")
        kind = "change" if "percent" in found["change"] else "diff"
        return keys | _alarms(zones, f"{kind}_{_BASES[base]}") | {"allow_empty": False}

    def _measure(
        self, metric: str, arguments: list[str], zones: dict[str, Zone], is_change: bool
    ) -> Keys:
        if f"{metric} expression" in self.keys:
            if self._filter:
                raise UntranslatableError("Soda takes no filter beside an expression.")
            sql = f"SELECT {enclosed(self._sql(f'{metric} expression'))} FROM ${{data()}}"
            return {"template": "sql_metric", "sql": sql} | _alarms(zones)
        if metric == "row_count":
            return {"template": "row_count"} | _alarms(zones)
        kind, _underscore, unit = metric.rpartition("_")
        is_count = kind in ("missing", "invalid", "duplicate") and unit in ("count", "percent")
        if not (is_count or metric in (*_FUNCTIONS, "valid_count", "freshness")):
            raise UntranslatableError(f"Weir does not know the metric {metric}.")
        if not arguments:
            raise UntranslatableError(f"{metric} needs a column.")
        if metric == "freshness":
            return _freshness(arguments, zones)
        if kind == "duplicate":
            return _duplicates(arguments, zones, unit, is_change)
        column = self._validity(arguments[0])
        if kind == "missing":
            return column.missing_rule() | _counting(zones, unit)
        if kind == "invalid":
            return column.invalid_rule(needs_all_rows=unit == "percent") | _counting(zones, unit)
        return _aggregate(metric, column, arguments[1:]) | _alarms(zones)

    def _validity(self, column: str) -> Validity:
        own = {key: value for key, value in self.keys.items() if key in validity.KEYS}
        shared = self.settings.get(self.table or "", Settings()).columns.get(column, {})
        if unknown := [key for key in shared if key not in validity.KEYS]:
            raise UntranslatableError(f"Weir does not know the configuration {unknown[0]}.")
        return Validity(column, validity.merged(own, shared))


def filter_of(settings: Mapping[str, Settings], table: str, name: str) -> str:
    if not (sql := settings.get(table, Settings()).filters.get(name)):
        raise UntranslatableError(f"The file has no filter {name} with a where for {table}.")
    return sql


def _zone(threshold: str, *, in_minutes: bool) -> Zone:
    read = _minutes if in_minutes else lambda text: text.replace(" ", "").removesuffix("%")
    if found := _COMPARISON.fullmatch(threshold):
        return Zone.of(found["sign"].replace("<>", "!="), read(found["bound"]))
    if not (found := _BETWEEN.fullmatch(threshold)):
        raise UntranslatableError("Weir cannot read the threshold.")
    low, high = read(found["low"]), read(found["high"])
    zone = Zone.between(low, high, found["open"] == "(", found["close"] == ")")
    return zone.inverse if found["not"] else zone


def _minutes(duration: str) -> str:
    if not (found := _DURATION.fullmatch(duration)):
        raise UntranslatableError("An age must be written as 3d, 1d6h or 30m are.")
    days, hours, minutes = (int(each or 0) for each in found.groups())
    return str((days * 24 + hours) * 60 + minutes)


def _alarms(zones: Mapping[str, Zone], measure: str = "value") -> Keys:
    alarms = {key: zone.alarm(measure) for key, zone in zones.items()}
    return alarms if "alarm" in alarms else {"alarm": alarms["warn"], "strength": "weak"}


def _counting(zones: Mapping[str, Zone], unit: str = "count") -> Keys:
    """Soda counts 0 in an empty table, and rounds a percentage to two places before it judges."""
    keys = {"allow_empty": not any(zone.holds(0) for zone in zones.values())}
    if unit == "percent":
        return keys | _alarms({key: zone.before_rounding(2) for key, zone in zones.items()}, unit)
    return keys | _alarms(zones)


def _freshness(arguments: list[str], zones: Mapping[str, Zone]) -> Keys:
    if arguments[1:] not in ([], ["NOW"]):
        raise UntranslatableError("Weir measures freshness only from the present moment.")
    if any(
        [sign for sign, _ in zone.comparisons] not in ([">"], [">="]) for zone in zones.values()
    ):
        raise UntranslatableError("Freshness must fail or warn above some age.")
    keys = {"template": "freshness", "column": bare(arguments[0])}
    older = {key: Zone.of(">", zone.comparisons[0][1]) for key, zone in zones.items()}
    return keys | {"include_future": True, "end_of_day": True} | _alarms(older)


def _duplicates(columns: list[str], zones: Mapping[str, Zone], unit: str, is_change: bool) -> Keys:
    """Soda counts the keys that repeat, among the rows that have no NULL in the key."""
    names = list(map(bare, columns))
    is_plain = all(zone.tells_only_none_from_some for zone in zones.values()) and not is_change
    if unit == "count" and is_plain:
        return {"template": "duplicates", "columns": names, "ignore_nulls": True} | _counting(zones)
    is_filled = " AND ".join(f"{each} IS NOT NULL" for each in columns)
    keys = {"about": names, "dimension": "uniqueness"}
    if unit == "count":
        sql = conditions.repeated_keys(columns, is_filled)
        return keys | {"template": "sql_assertion", "sql": sql} | _alarms(zones)
    sql = conditions.percent_repeated("COUNT(*)", columns, is_filled)
    rounded = {key: zone.before_rounding(2) for key, zone in zones.items()}
    return keys | {"template": "sql_metric", "sql": sql} | _alarms(rounded)


def _aggregate(metric: str, column: Validity, arguments: list[str]) -> Keys:
    if metric == "valid_count":
        return {"template": "row_count", "filter": column.is_usable, "dimension": "validity"}
    function, name = _FUNCTIONS[metric], bare(column.column)
    keys: Keys = {"filter": column.is_usable if column.keys else None}
    if amount := column.amount:
        if function == "quantile" or function.endswith("length"):
            raise UntranslatableError(f"Weir does not take {metric} of numbers that are text.")
        sql = f"SELECT {metric.upper()}({amount}) FROM ${{data()}}"
        return keys | {"template": "sql_metric", "sql": sql, "about": [name]}
    if function == "quantile":
        fraction = number(next(iter(arguments), None), "The fraction of a percentile")
        keys |= {"quantile": fraction, "interpolate": False}
    return keys | {"template": "field_metric", "function": function, "column": name}
