from typing import Any

from django.db import migrations


def count_again(apps: Any, schema_editor: Any) -> None:
    """Days' scores still counted the rules and objects that had been deleted."""
    days, totals = (apps.get_model("monitor", name).objects for name in ("ObjectDay", "ProjectDay"))
    sums: dict[tuple[int, Any], dict[str, list[int]]] = {}
    for monitored in apps.get_model("monitor", "MonitoredObject").objects.defer("columns"):
        present = {str(pk) for pk in monitored.rules.values_list("pk", flat=True)}
        for day in days.filter(object=monitored):
            if not day.rules.keys() <= present:
                day.rules = {key: each for key, each in day.rules.items() if key in present}
                day.counts = {}
                for _time, dimension, status in day.rules.values():
                    if status != "learning":
                        _add(day.counts, dimension, int(status == "pass"), 1)
                day.save(update_fields=["rules", "counts"])
            for dimension, pair in () if "one_time" in monitored.definition else day.counts.items():
                _add(sums.setdefault((monitored.project_id, day.day), {}), dimension, *pair)
    for total in totals.all():
        if total.counts != (counts := sums.get((total.project_id, total.day), {})):
            totals.filter(pk=total.pk).update(counts=counts)


def _add(counts: dict[str, list[int]], dimension: str, passed: int, judged: int) -> None:
    before = counts.get(dimension, [0, 0])
    counts[dimension] = [before[0] + passed, before[1] + judged]


class Migration(migrations.Migration):
    dependencies = [("monitor", "0019_partition_is_default")]

    operations = [migrations.RunPython(count_again, migrations.RunPython.noop)]
