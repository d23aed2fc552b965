from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('monitor', '0015_source_self_test'),
    ]

    operations = [
        migrations.AddField(
            model_name='run',
            name='scanned_bytes',
            field=models.PositiveBigIntegerField(help_text='On a warehouse that bills by use.', null=True),
        ),
    ]
