from itertools import islice
from typing import Any

from django.db import migrations

_ROWS_AT_ONCE = 5_000


def copy_states(apps: Any, schema_editor: Any) -> None:
    """From each instance's JSON into rows. When a run started is read from the run."""
    state = apps.get_model("monitor", "RuleState")
    instances = apps.get_model("monitor", "TaskInstance").objects.order_by("pk")
    rows = (
        state(instance_id=pk, **{key: each[key] for key in each.keys() - {"started_at"}})
        for pk, stored in instances.values_list("pk", "stored_states").iterator(100)
        for each in stored
    )
    while some := list(islice(rows, _ROWS_AT_ONCE)):
        state.objects.bulk_create(some)


class Migration(migrations.Migration):
    dependencies = [("monitor", "0023_rule_states")]

    operations = [migrations.RunPython(copy_states)]
