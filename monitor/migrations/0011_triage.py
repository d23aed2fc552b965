from typing import Any

from django.db import migrations, models


def note_shared_names(apps: Any, schema_editor: Any) -> None:
    objects = apps.get_model("monitor", "MonitoredObject").objects
    namesakes = objects.filter(project=models.OuterRef("project"), name=models.OuterRef("name"))
    elsewhere = namesakes.exclude(source=models.OuterRef("source"))
    objects.filter(models.Exists(elsewhere)).update(shares_name=True)


def sort_open_incidents(apps: Any, schema_editor: Any) -> None:
    rules = apps.get_model("monitor", "Rule").objects.select_related("object")
    failing = apps.get_model("alerts", "Failure").objects.filter(ended_at=None)
    failing.exclude(blocked="").update(is_blocking=True)
    for incident in apps.get_model("alerts", "Incident").objects.filter(resolved_at=None):
        incident.cause = incident.subject
        kind, _, pk = incident.subject.partition(":")
        if kind == "rule" and (rule := rules.filter(pk=pk).first()):
            newest = failing.filter(incident=incident).aggregate(date=models.Max("date"))["date"]
            incident.cause = f"object:{rule.object_id} {newest or ''}"
            incident.is_strong = rule.definition["strength"] == "strong"
            incident.source = rule.object.source if rule.object.shares_name else ""
        incident.save()


class Migration(migrations.Migration):
    dependencies = [("alerts", "0005_triage"), ("monitor", "0010_task_instances_and_backfills")]

    operations = [
        migrations.AddField("monitoredobject", "shares_name", models.BooleanField(default=False)),
        migrations.RunPython(note_shared_names, migrations.RunPython.noop),
        migrations.RunPython(sort_open_incidents, migrations.RunPython.noop),
    ]
