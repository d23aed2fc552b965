from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('monitor', '0017_watches'),
    ]

    operations = [
        migrations.AddField(
            model_name='source',
            name='references',
            field=models.JSONField(blank=True, default=dict),
        ),
    ]
