from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('alerts', '0008_escalation'),
    ]

    operations = [
        migrations.AddIndex(
            model_name='delivery',
            index=models.Index(fields=['channel', 'state', 'id'], name='alerts_deli_channel_c99324_idx'),
        ),
    ]
