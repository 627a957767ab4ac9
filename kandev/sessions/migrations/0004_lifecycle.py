import django.db.models.deletion
import django.utils.timezone
import kandev.core.records
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('sessions', '0003_plain_names'),
        ('tasks', '0003_remove_checkout_fields'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Prompt',
            fields=[
                ('message_ptr', models.OneToOneField(auto_created=True, on_delete=django.db.models.deletion.CASCADE, parent_link=True, primary_key=True, serialize=False, to='sessions.message')),
                ('kind', models.CharField(choices=[('task', "The task's own prompt"), ('step', "A workflow step's prompt"), ('message', "A person's message"), ('agent', "A message from another task's agent"), ('report', 'A report on subtasks'), ('continue', 'A request to continue')], max_length=16)),
                ('sender_id', models.CharField(blank=True, help_text='The task whose agent wrote it.', max_length=64)),
                ('step_name', models.CharField(blank=True, max_length=200)),
                ('image_ids', models.JSONField(blank=True, default=list)),
                ('subtask_ids', models.JSONField(blank=True, default=list, help_text='Those that a report is about.')),
            ],
            bases=('sessions.message',),
        ),
        migrations.CreateModel(
            name='Turn',
            fields=[
                ('id', models.CharField(default=kandev.core.records.new_id, editable=False, max_length=64, primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('outcome', models.CharField(choices=[('running', 'Running'), ('completed', 'Completed'), ('cut_short', 'Cut short'), ('cancelled', 'Cancelled'), ('interrupted', 'Interrupted'), ('failed', 'Failed')], default='running', max_length=16)),
                ('ended_at', models.DateTimeField(blank=True, null=True)),
                ('cancel_reason', models.TextField(blank=True, help_text='Why Kandev has asked the agent to end it.')),
                ('handed_over', models.BooleanField(default=False, help_text='A new agent was told the conversation so far.')),
                ('profile_name', models.CharField(max_length=200)),
                ('agent_name', models.CharField(blank=True, max_length=200)),
                ('requested_model', models.CharField(blank=True, max_length=300)),
                ('effective_model', models.TextField(blank=True, help_text='Empty if the agent did not name it.')),
                ('model_outcome', models.CharField(blank=True, choices=[('as_requested', 'As requested'), ('agent_default', "The agent's default"), ('fallback', 'Fallback'), ('auto_fallback', 'Automatic fallback'), ('refused', 'Refused')], max_length=16)),
                ('models_used', models.JSONField(blank=True, default=list, help_text='As the agent reported them.')),
                ('mode', models.TextField(blank=True)),
                ('auto_approve', models.BooleanField(default=False)),
                ('executor', models.CharField(blank=True, max_length=16)),
                ('cost_usd', models.FloatField(blank=True, null=True)),
                ('input_tokens', models.BigIntegerField(blank=True, help_text='Cached ones included.', null=True)),
                ('output_tokens', models.BigIntegerField(blank=True, null=True)),
                ('reported_total_usd', models.FloatField(default=0, help_text="The agent's running total, which survives a resume.")),
                ('day', models.DateField(default=django.utils.timezone.localdate)),
                ('source_id', models.CharField(help_text='The session or the utility call.', max_length=64)),
                ('title', models.CharField(help_text='Of the task, or of the utility.', max_length=200)),
                ('tree_id', models.CharField(blank=True, db_index=True, max_length=64)),
                ('agent_made', models.BooleanField(default=False)),
                ('utility', models.BooleanField(default=False)),
            ],
            options={
                'ordering': ['created_at'],
            },
        ),
        migrations.RemoveConstraint(
            model_name='session',
            name='session_state_is_known',
        ),
        migrations.RemoveConstraint(
            model_name='session',
            name='one_busy_session_per_task',
        ),
        migrations.AddField(
            model_name='session',
            name='ending',
            field=models.CharField(blank=True, choices=[('stopped', 'Stopped'), ('interrupted', 'Interrupted'), ('failed', 'Failed')], help_text='Why its agent was ended early, until it is queued again.', max_length=16),
        ),
        migrations.AlterField(
            model_name='message',
            name='session',
            field=models.ForeignKey(blank=True, db_index=False, help_text="Empty for a prompt that waits for its task's first session.", null=True, on_delete=django.db.models.deletion.CASCADE, related_name='messages', to='sessions.session'),
        ),
        migrations.AlterField(
            model_name='session',
            name='context_from',
            field=models.BigIntegerField(default=0, help_text='Its agent is told of no message before this sequence.'),
        ),
        migrations.AddIndex(
            model_name='message',
            index=models.Index(fields=['task', 'status', 'sequence'], name='message_status_in_task'),
        ),
        migrations.AddField(
            model_name='prompt',
            name='author',
            field=models.ForeignKey(blank=True, help_text='Who wrote it, or started the task.', null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name='prompt',
            name='repeats',
            field=models.OneToOneField(blank=True, help_text='The prompt whose turn failed, which this one retries.', null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='repeat', to='sessions.prompt'),
        ),
        migrations.AddField(
            model_name='turn',
            name='prompt',
            field=models.OneToOneField(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='turn', to='sessions.prompt'),
        ),
        migrations.AddField(
            model_name='turn',
            name='session',
            field=models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='turns', to='sessions.session'),
        ),
        migrations.AddField(
            model_name='turn',
            name='task',
            field=models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='turns', to='tasks.task'),
        ),
        migrations.AddField(
            model_name='turn',
            name='user',
            field=models.ForeignKey(db_index=False, help_text='Whose usage it is.', on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name='session',
            name='current_turn',
            field=models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='sessions.turn'),
        ),
        migrations.AddIndex(
            model_name='turn',
            index=models.Index(fields=['user', 'day'], name='turn_by_user'),
        ),
        migrations.AddIndex(
            model_name='turn',
            index=models.Index(fields=['day'], name='turn_by_day'),
        ),
    ]
