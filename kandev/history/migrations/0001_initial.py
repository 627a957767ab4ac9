import django.db.models.deletion
import kandev.core.records
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Entry',
            fields=[
                ('id', models.CharField(default=kandev.core.records.new_id, editable=False, max_length=64, primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('user_name', models.CharField(max_length=150, verbose_name='who')),
                ('door', models.CharField(choices=[('page', 'Page'), ('api', 'API'), ('admin', 'Admin'), ('import', 'Import')], max_length=16)),
                ('action', models.CharField(choices=[('created', 'Created'), ('changed', 'Changed'), ('deleted', 'Deleted')], max_length=16)),
                ('kind', models.CharField(choices=[('settings', 'Settings'), ('agent', 'Agent'), ('profile', 'Profile'), ('executor_profile', 'Executor profile'), ('utility', 'Utility agent'), ('workspace', 'Workspace'), ('repository', 'Repository'), ('workflow', 'Workflow'), ('step', 'Step')], max_length=32)),
                ('record_id', models.CharField(max_length=64)),
                ('name', models.TextField()),
                ('place', models.TextField(blank=True, help_text='The workspace and workflow that it is in.')),
                ('label', models.TextField(blank=True, verbose_name='value')),
                ('before', models.TextField(blank=True)),
                ('after', models.TextField(blank=True)),
                ('field', models.CharField(blank=True, max_length=64)),
                ('stored_before', models.JSONField(blank=True, null=True)),
                ('stored_after', models.JSONField(blank=True, null=True)),
                ('workspace_id', models.CharField(blank=True, db_index=True, max_length=64)),
                ('admins_only', models.BooleanField(default=False)),
                ('owner', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('undoes', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='history.entry')),
            ],
            options={
                'verbose_name': 'history entry',
                'verbose_name_plural': 'history entries',
                'ordering': ['-created_at'],
                'indexes': [models.Index(fields=['-created_at'], name='history_newest_first')],
            },
        ),
    ]
