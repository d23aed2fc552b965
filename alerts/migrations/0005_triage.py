from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("alerts", "0004_plain_names"),
    ]

    operations = [
        migrations.AddField(
            model_name="failure",
            name="is_blocking",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="incident",
            name="cause",
            field=models.CharField(blank=True, max_length=270),
        ),
        migrations.AddField(
            model_name="incident",
            name="is_strong",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="incident",
            name="source",
            field=models.CharField(blank=True, max_length=200),
        ),
    ]
