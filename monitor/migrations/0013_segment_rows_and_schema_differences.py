import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("monitor", "0012_lost_columns"),
    ]

    operations = [
        migrations.AddField(
            model_name="keptfile",
            name="comparison",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="files",
                to="monitor.schemacomparison",
            ),
        ),
        migrations.AddField(
            model_name="keptfile",
            name="table",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="lookup",
            name="segment",
            field=models.JSONField(null=True),
        ),
    ]
