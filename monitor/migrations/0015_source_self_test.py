from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("monitor", "0014_warnings_and_segments")]

    operations = [
        migrations.AddField("source", "self_test", models.TextField(blank=True, default="")),
        migrations.AddField(
            "source", "self_test_failures", models.JSONField(blank=True, default=list)
        ),
    ]
