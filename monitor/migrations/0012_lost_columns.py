from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("monitor", "0011_triage"),
    ]

    operations = [
        migrations.AddField(
            model_name="monitoredobject",
            name="lost_columns",
            field=models.JSONField(default=dict),
        ),
    ]
