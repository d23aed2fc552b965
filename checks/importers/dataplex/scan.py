"""A Dataplex scan, or just its spec, as one of Weir's objects."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from math import ceil
from typing import Any

from pydantic import ValidationError

from checks.base.fields import mistake_at, problems
from checks.base.language import _, gettext_noop
from checks.importers.dataplex.filters import parse_filter
from checks.importers.dataplex.rules import as_rule, catalog_rules
from checks.importers.dataplex.spec import Execution, FlatScan, Scan, Settings, Spec, snake_case
from checks.importers.imported import Keys, with_unique_names
from checks.rules.model import DataObject, Rule
from checks.time.schedules import split_zone

_RESOURCE = re.compile(r"(?:.*/)?datasets/([^/]+)/tables/([^/]+)")
_NO_RULES = gettext_noop("This kind of scan has no rules.")
OTHER_KINDS = {
    "rule_bindings": gettext_noop(
        "This is the older CloudDQ format. Convert it to a Dataplex spec first."
    ),
    "data_profile_spec": gettext_noop(
        "This is a profile scan, which has no rules. Use weir profile."
    ),
    "data_discovery_spec": _NO_RULES,
    "data_documentation_spec": _NO_RULES,
}


def as_object(data: dict[str, Any], table: str | None, source: str | None) -> DataObject:
    """Raises ValidationError, with paths into the document and their keys in snake_case."""
    given = {snake_case(key) for key, value in data.items() if value is not None}
    for key in given & set(OTHER_KINDS):
        raise mistake_at((key,), _(OTHER_KINDS[key]))
    scan: Settings
    if "data_quality_spec" in given:
        scan = Scan.model_validate(data)
        spec = scan.data_quality_spec
        rules = _rules(spec, "data_quality_spec")
    else:
        scan = spec = FlatScan.model_validate(data)
        rules = _rules(spec)
    keys = {
        "source": source or "default",
        "dialect": "googlesql",
        "filter": spec.row_filter,
        "sample": spec.sampling_percent if 0 < spec.sampling_percent < 100 else None,
        "name": scan.display_name or scan.data_scan_id or (scan.name or "").split("/")[-1] or None,
        "description": scan.description,
        "labels": scan.labels,
    }
    with _about():
        keys |= {"table": table or _named_table(scan), "after_run": _after_run(spec)}
        described = DataObject.model_validate(keys | _execution(scan.execution_spec))
    return described.model_copy(update={"rules": with_unique_names(rules)})


def _rules(spec: Spec, *within: str) -> list[Rule]:
    with _about(*within, "filter"):
        picks = parse_filter(spec.filter) if spec.filter else lambda rule: True
    rules = [catalog_rules()] if spec.enable_catalog_based_rules else []
    for position, rule in enumerate(spec.rules):
        with _about(*within, "rules", position):
            rules.append(as_rule(rule, is_picked=picks(rule)))
    return rules


@contextmanager
def _about(*path: str | int) -> Iterator[None]:
    """Puts a mistake in what was made of the document at the place that it was made from."""
    try:
        yield
    except ValidationError as error:
        key, message = problems(error)[0]
        names = [step for step in key if isinstance(step, str)]
        raise mistake_at(path, ": ".join([*names[-1:], message])) from None
    except ValueError as error:
        raise mistake_at(path, str(error)) from None


def _named_table(scan: Settings) -> str:
    named = scan.bq_table or (scan.data and scan.data.resource)
    if not named:
        raise ValueError(
            _("This Dataplex spec names no table. Give one, as in --table sales.orders.")
        )
    return _table(named)


def _table(named: str) -> str:
    """`dataset.table`, from a resource's path or a dotted name."""
    found = _RESOURCE.fullmatch(named)
    parts = found.groups() if found else re.split("[.:]", named)[-2:]
    return ".".join(part.strip("`<> ") for part in parts)


def _after_run(spec: Spec) -> Keys:
    keys: Keys = {"publish": spec.catalog_publishing_enabled}
    actions = spec.post_scan_actions
    if actions and actions.bigquery_export and actions.bigquery_export.results_table:
        keys["results_table"] = {"table": _table(actions.bigquery_export.results_table)}
    if actions and (report := actions.notification_report):
        score = report.score_threshold_trigger
        keys["report"] = {
            "to": report.recipients.emails,
            "score_below": score.score_threshold if score else None,
            "on_failure": report.job_failure_trigger is not None,
            "always": report.job_end_trigger is not None,
        }
    return keys


def _execution(execution: Execution | None) -> Keys:
    keys: Keys = {}
    if execution and execution.field:
        keys["incremental"] = {"column": execution.field}
    trigger = execution.trigger if execution else None
    if trigger and trigger.schedule:
        named, cron = split_zone(trigger.schedule.cron.strip())
        zone = "UTC" if named is None else named  # Dataplex's default, whatever the project's is.
        keys |= {"schedule": f"TZ={zone} {cron}", "timezone": zone}
    if trigger and trigger.one_time:
        ttl = trigger.one_time.ttl_after_scan_completion
        keys["one_time"] = {"ttl_seconds": ceil(float(ttl[:-1]))} if ttl else {}
    return keys
