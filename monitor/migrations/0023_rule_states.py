import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("monitor", "0022_indexes_for_long_histories")]

    operations = [
        migrations.CreateModel(
            name="RuleState",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("rule", models.BigIntegerField()),
                ("name", models.TextField()),
                ("object", models.TextField()),
                ("run", models.BigIntegerField(null=True)),
                ("release_after_minutes", models.PositiveIntegerField(null=True)),
                ("waived_in", models.BigIntegerField(null=True)),
                ("exceeds_waiver_in", models.BigIntegerField(null=True)),
                ("status", models.CharField(default="running", max_length=10)),
                ("message", models.TextField(blank=True)),
                ("result", models.BigIntegerField(null=True)),
                ("is_warning", models.BooleanField(default=False)),
                (
                    "instance",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="states",
                        to="monitor.taskinstance",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "indexes": [
                    models.Index(fields=["instance", "run"], name="states_of_run"),
                    models.Index(fields=["instance", "rule"], name="states_of_rule"),
                ],
            },
        ),
    ]
