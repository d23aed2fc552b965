import json

import pytest

from tests.support.console import work

VIEWS = {
    "clean": "SELECT * FROM orders",
    "daily": "SELECT * FROM clean",
    "large": "SELECT * FROM clean WHERE amount > 0",
}


@pytest.fixture
def monitor(api, shop):
    """Gives each table a rule that fails on 2026-01-31. Returns the ids of all objects by name."""

    def add(*tables, **keys):
        objects = [
            {
                "table": table,
                "partition": "dt=${yyyy-MM-dd}",
                "rules": [
                    {"name": f"{table} filled", "template": "nulls", "columns": ["email"], **keys}
                ],
            }
            for table in tables
        ]
        api.post("apply/", content=json.dumps({"objects": objects}))
        work()
        return {each["name"]: each["id"] for each in api.list("objects/")}

    return add


@pytest.fixture
def views(shop):
    """orders feeds clean, which feeds daily and large."""
    shop.execute(*(f"CREATE VIEW {name} AS {sql}" for name, sql in VIEWS.items()))


@pytest.fixture
def manifest():
    """Each model is given with the names of those that it reads."""

    def write(exposures=None, ephemeral=(), **parents):
        def reading(names):
            return {"nodes": [f"model.shop.{name}" for name in names.split()]}

        nodes = {
            f"model.shop.{name}": {
                "unique_id": f"model.shop.{name}",
                "resource_type": "model",
                "name": name,
                "schema": "main",
                "config": {"materialized": "ephemeral" if name in ephemeral else "table"},
                "depends_on": reading(names),
            }
            for name, names in parents.items()
        }
        shown = {
            f"exposure.shop.{name}": {
                "unique_id": f"exposure.shop.{name}",
                "name": name,
                **keys,
                "depends_on": reading(keys["depends_on"]),
            }
            for name, keys in (exposures or {}).items()
        }
        version = "https://schemas.getdbt.com/dbt/manifest/v12.json"
        metadata = {"dbt_schema_version": version, "project_name": "shop"}
        return json.dumps({"metadata": metadata, "nodes": nodes, "exposures": shown})

    return write
