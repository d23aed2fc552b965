import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('monitor', '0020_scores_without_deleted_rules'),
        ('projects', '0004_calendar'),
    ]

    operations = [
        migrations.CreateModel(
            name='LineageNode',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('source', models.CharField(max_length=200)),
                ('origin', models.TextField()),
                ('name', models.TextField()),
                ('parents', models.JSONField()),
                ('exposure', models.JSONField(null=True)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='lineage_nodes', to='projects.project')),
                ('query', models.OneToOneField(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='monitor.monitoredobject')),
            ],
        ),
        migrations.CreateModel(
            name='ViewScan',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('state', models.CharField(choices=[('queued', 'Queued'), ('running', 'Running'), ('done', 'Done')], default='queued', max_length=10)),
                ('queue', models.CharField(max_length=20)),
                ('attempt', models.PositiveIntegerField(default=0)),
                ('due_at', models.DateTimeField()),
                ('dispatch_at', models.DateTimeField(db_index=True, null=True)),
                ('created_at', models.DateTimeField()),
                ('finished_at', models.DateTimeField(blank=True, null=True)),
                ('unfinished_starts', models.PositiveIntegerField(default=0)),
                ('is_cancelled', models.BooleanField(default=False)),
                ('problem', models.TextField(blank=True)),
                ('step', models.TextField(blank=True)),
                ('step_rows', models.BigIntegerField(default=0)),
                ('slots', models.JSONField(blank=True, default=list)),
                ('source', models.CharField(max_length=200)),
                ('schemas_left', models.JSONField(null=True)),
                ('unread', models.JSONField(default=list)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='view_scans', to='projects.project')),
                ('waits_for', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='monitor.source')),
            ],
            options={
                'abstract': False,
            },
        ),
    ]
