from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('monitor', '0021_lineage'),
    ]

    operations = [
        migrations.AddIndex(
            model_name='run',
            index=models.Index(condition=models.Q(('dispatch_at__isnull', False)), fields=['project', 'object'], name='unfinished_runs'),
        ),
        migrations.AddIndex(
            model_name='taskinstance',
            index=models.Index(fields=['task', 'date'], name='monitor_tas_task_id_53201d_idx'),
        ),
        migrations.AddIndex(
            model_name='taskinstance',
            index=models.Index(fields=['task', 'status', 'created_at'], name='monitor_tas_task_id_2f4845_idx'),
        ),
    ]
