from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('alerts', '0006_warnings'),
    ]

    operations = [
        migrations.AddField(
            model_name='channel',
            name='references',
            field=models.JSONField(blank=True, default=dict),
        ),
    ]
