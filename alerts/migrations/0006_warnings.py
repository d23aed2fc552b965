from typing import Any

from django.db import migrations, models

SEVERITIES = [(0, "None"), (1, "Error"), (2, "Warning"), (3, "No Data"), (4, "Alarm")]


def make_room_for_warnings(apps: Any, schema_editor: Any) -> None:
    for name in ("Incident", "Failure"):
        rows = apps.get_model("alerts", name).objects.using(schema_editor.connection.alias)
        rows.filter(severity__gte=2).update(severity=models.F("severity") + 1)


class Migration(migrations.Migration):
    dependencies = [("alerts", "0005_triage")]

    operations = [
        *(
            migrations.AlterField(
                name, "severity", models.PositiveSmallIntegerField(choices=SEVERITIES, default=0)
            )
            for name in ("incident", "failure")
        ),
        migrations.RunPython(make_room_for_warnings),
    ]
