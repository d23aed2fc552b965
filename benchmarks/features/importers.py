"""Other tools' files, with three checks for each column of a wide table."""

import json
from dataclasses import replace
from functools import partial

from benchmarks.features.feature import HERE, SERVER, Feature, call, command, filled, page
from benchmarks.features.user import User

_FILES = ["soda.yaml", "gx.json", "odcs.yaml"]


def _write_files(user: User) -> None:
    names = [f"c{n}" for n in range(user.size.columns)]
    lines = ["missing_count({}) = 0", "min({}) > -5000", "avg({}) < 5000"]
    expected = {
        "values_to_not_be_null": {},
        "values_to_be_between": {"min_value": -5000},
        "mean_to_be_between": {"max_value": 5000},
    }
    expectations = [
        {"type": f"expect_column_{kind}", "kwargs": {"column": name, **keys}}
        for name in names
        for kind, keys in expected.items()
    ]
    each = {"logicalType": "integer", "required": True, "logicalTypeOptions": {"minimum": -5000}}
    schema = {"name": "sensors", "properties": [{"name": name, **each} for name in names]}
    documents = [
        {"checks for sensors": [line.format(name) for name in names for line in lines]},
        {"name": "sensors", "expectations": expectations},
        {"apiVersion": "v3.1.0", "kind": "DataContract", "schema": [schema]},
    ]
    for file, document in zip(_FILES, documents, strict=True):
        (user.folder / file).write_text(json.dumps(document))


def _apply(user: User) -> None:
    user.api("post", "apply/", content=(user.folder / "odcs.yaml").read_text())


def _rename_columns(user: User) -> None:
    tenth = range(0, user.size.columns, 10)
    user.in_warehouse(*(f"ALTER TABLE sensors RENAME c{n} TO c{n}_new" for n in tenth))


_run = partial(command, grows_with="columns", line=f"run {{sensors}} {SERVER}")

FEATURES = [
    replace(command("Test a source", "", "test-source SOURCE"), prepare=_write_files),
    *(command(f"Convert {file}", "columns", f"convert {file} --table sensors") for file in _FILES),
    *(command(f"Check {f}", "columns", f"check {f} --table sensors {HERE}") for f in _FILES),
    command("Apply soda.yaml", "columns", f"apply soda.yaml {SERVER}"),
    Feature("Import gx.json", "columns", "console", lambda u: u.import_("gx.json", "sensors")),
    Feature("Apply odcs.yaml", "columns", "API", _apply),
    _run("Run them all"),
    replace(_run("Run with a tenth renamed", exits=2), prepare=_rename_columns),
    page("That run's page", "columns", "runs/{run}/"),
    page("The object's page", "columns", "objects/{sensors}/"),
    call("Plan a repair", "columns", "post repairs/", object=2, dry_run=True),
    Feature(
        "Repair", "columns", "console", lambda u: u.submit(filled(u, "objects/{sensors}/repair/"))
    ),
]
