from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("monitor", "0013_segment_rows_and_schema_differences")]

    operations = [
        migrations.AddField("result", "is_warning", models.BooleanField(default=False)),
        migrations.AddField("result", "segments", models.JSONField(null=True)),
    ]
