from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("projects", "0002_plain_names")]

    operations = [
        migrations.AddField(
            "project",
            "row_contents_in_alerts",
            models.BooleanField(
                default=False,
                help_text=(
                    "Such as the names of segments. Everyone who reads a channel will see them."
                ),
                verbose_name="Alerts may hold the contents of rows",
            ),
        ),
    ]
