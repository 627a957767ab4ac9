import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    # Format 1 records it under these names.
    replaces = [
        ('spending', '0001_initial'),
    ]

    dependencies = [
        ('agents', '0002_model_fallback'),
        ('sessions', '0001_initial'),
        ('tasks', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name='attachment',
            name='task',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='attachments', to='tasks.task'),
        ),
        migrations.AddField(
            model_name='message',
            name='task',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='messages', to='tasks.task'),
        ),
        migrations.AddField(
            model_name='session',
            name='agent_profile',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='agents.agentprofile'),
        ),
        migrations.AddField(
            model_name='session',
            name='task',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='sessions', to='tasks.task'),
        ),
        migrations.AddField(
            model_name='message',
            name='session',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='messages', to='sessions.session'),
        ),
        migrations.AddField(
            model_name='spend',
            name='task',
            field=models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='tasks.task'),
        ),
        migrations.AddField(
            model_name='spend',
            name='user',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddConstraint(
            model_name='session',
            constraint=models.CheckConstraint(condition=models.Q(('state__in', ['queued', 'starting', 'running', 'needs_input', 'idle', 'stopped', 'interrupted', 'failed'])), name='session_state_is_known'),
        ),
        migrations.AddConstraint(
            model_name='session',
            constraint=models.UniqueConstraint(condition=models.Q(('state__in', ('queued', 'starting', 'running', 'needs_input'))), fields=('task',), name='one_busy_session_per_task'),
        ),
        migrations.AddIndex(
            model_name='message',
            index=models.Index(fields=['task', 'place'], name='message_order'),
        ),
        migrations.AddIndex(
            model_name='message',
            index=models.Index(fields=['session', 'place'], name='message_order_in_session'),
        ),
        migrations.AddIndex(
            model_name='message',
            index=models.Index(fields=['task', 'revision'], name='message_changes'),
        ),
        migrations.AddIndex(
            model_name='message',
            index=models.Index(fields=['session', 'status'], name='message_status'),
        ),
        migrations.AddIndex(
            model_name='spend',
            index=models.Index(fields=['user', 'day'], name='spend_by_day'),
        ),
        migrations.AddIndex(
            model_name='spend',
            index=models.Index(fields=['day'], name='spend_day'),
        ),
        migrations.AddConstraint(
            model_name='spend',
            constraint=models.UniqueConstraint(fields=('source_id', 'day', 'model'), name='one_spend_a_day'),
        ),
    ]
