from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("projects", "0003_row_contents_in_alerts")]

    operations = [
        migrations.AddField("project", "calendar", models.JSONField(blank=True, default=dict)),
    ]
