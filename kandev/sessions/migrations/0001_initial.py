import kandev.core.records
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    # Format 1 records it under these names.
    replaces = [
        ('conversations', '0001_initial'),
    ]

    dependencies = [
    ]

    operations = [
        migrations.CreateModel(
            name='Attachment',
            fields=[
                ('id', models.CharField(default=kandev.core.records.new_id, editable=False, max_length=64, primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('media_type', models.CharField(max_length=32)),
                ('content', models.BinaryField()),
            ],
            options={
                'abstract': False,
                'db_table': 'conversations_attachment',
            },
        ),
        migrations.CreateModel(
            name='Clock',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('revision', models.BigIntegerField(default=0)),
            ],
            options={
                'db_table': 'conversations_clock',
            },
        ),
        migrations.CreateModel(
            name='Message',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('type', models.CharField(choices=[('user', 'User'), ('agent', 'Agent'), ('thought', 'Thought'), ('tool_call', 'Tool Call'), ('subagent', 'Subagent'), ('plan', 'Plan'), ('permission', 'Permission'), ('question', 'Question'), ('warning', 'Warning'), ('error', 'Error')], max_length=16)),
                ('text', models.TextField(blank=True)),
                ('status', models.CharField(blank=True, max_length=32)),
                ('data', models.JSONField(blank=True, default=dict)),
                ('thread', models.CharField(blank=True, help_text='The key of the subagent that it is nested under.', max_length=64)),
                ('detail', models.JSONField(blank=True, default=dict, help_text='What may be large, and is loaded on demand.')),
                ('place', models.BigIntegerField(default=0, help_text='Its order. A queued prompt takes a new place when it is sent.')),
                ('revision', models.BigIntegerField(default=0, help_text='When it last changed, by the clock below.')),
                ('created_at', models.DateTimeField(auto_now_add=True)),
            ],
            options={
                'ordering': ['place', 'id'],
                'db_table': 'conversations_message',
            },
        ),
        migrations.CreateModel(
            name='Session',
            fields=[
                ('id', models.CharField(default=kandev.core.records.new_id, editable=False, max_length=64, primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('state', models.CharField(choices=[('queued', 'Queued'), ('starting', 'Starting'), ('running', 'Running'), ('needs_input', 'Needs you'), ('idle', 'Idle'), ('stopped', 'Stopped'), ('interrupted', 'Interrupted'), ('failed', 'Failed')], db_index=True, default='idle', max_length=16)),
                ('in_turn', models.BooleanField(default=False, help_text='Whether the agent has a prompt that it has not finished.')),
                ('queued_at', models.DateTimeField(blank=True, null=True)),
                ('error', models.TextField(blank=True)),
                ('error_code', models.CharField(blank=True, max_length=32)),
                ('profile_name', models.CharField(max_length=200)),
                ('profile_reason', models.TextField(blank=True, help_text="Why this is not the task's own profile.")),
                ('profile_digest', models.CharField(editable=False, max_length=64)),
                ('agent_name', models.CharField(max_length=200)),
                ('mode', models.CharField(blank=True, max_length=200)),
                ('planning', models.BooleanField(default=False)),
                ('context_from', models.BigIntegerField(default=0)),
                ('auto_approve', models.BooleanField(default=False)),
                ('requested_model', models.CharField(blank=True, max_length=300)),
                ('effective_model', models.TextField(blank=True)),
                ('model_outcome', models.CharField(blank=True, choices=[('as_requested', 'As requested'), ('agent_default', "The agent's default"), ('fallback', 'Fallback'), ('auto_fallback', 'Automatic fallback'), ('refused', 'Refused')], max_length=16)),
                ('fell_back', models.BooleanField(default=False, help_text='Whether any of its turns ran on a fallback.')),
                ('effective_mode', models.TextField(blank=True)),
                ('models_used', models.JSONField(blank=True, default=list, help_text='As the agent reported them.')),
                ('cost_usd', models.FloatField(blank=True, help_text='Empty when the agent reports none.', null=True)),
                ('reported_cost_usd', models.FloatField(default=0, help_text="The agent's running total, which survives a resume.")),
                ('context_used', models.BigIntegerField(blank=True, null=True)),
                ('context_size', models.BigIntegerField(blank=True, null=True)),
                ('offers', models.JSONField(blank=True, default=dict, help_text="The agent's models, modes and commands.")),
                ('chosen_model', models.TextField(blank=True)),
                ('chosen_mode', models.TextField(blank=True)),
                ('pending_switch', models.JSONField(blank=True, default=dict, help_text='The choices that the agent has yet to get.')),
                ('allowed_scopes', models.JSONField(blank=True, default=list, help_text='Kinds of request that need no answer.')),
                ('epoch', models.PositiveIntegerField(default=0)),
                ('acp_session_id', models.TextField(blank=True)),
                ('token_digest', models.CharField(blank=True, db_index=True, editable=False, max_length=64)),
                ('process_marker', models.CharField(blank=True, max_length=64)),
                ('process_group', models.IntegerField(blank=True, null=True)),
            ],
            options={
                'ordering': ['created_at'],
                'db_table': 'conversations_session',
            },
        ),
        migrations.CreateModel(
            name='Spend',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('day', models.DateField()),
                ('source_id', models.CharField(help_text='The session or the utility call.', max_length=64)),
                ('title', models.CharField(help_text='Of the task, or of the utility.', max_length=200)),
                ('family_id', models.CharField(blank=True, db_index=True, max_length=64)),
                ('agent_made', models.BooleanField(default=False)),
                ('utility', models.BooleanField(default=False)),
                ('profile_name', models.CharField(max_length=200)),
                ('model', models.CharField(blank=True, help_text='Empty if the agent did not name it.', max_length=300)),
                ('turns', models.PositiveIntegerField(default=0)),
                ('cost_usd', models.FloatField(blank=True, help_text='Empty when the agent reports none.', null=True)),
                ('input_tokens', models.BigIntegerField(blank=True, null=True)),
                ('output_tokens', models.BigIntegerField(blank=True, null=True)),
            ],
            options={
                'ordering': ['-day', '-id'],
                'db_table': 'spending_spend',
            },
        ),
    ]
