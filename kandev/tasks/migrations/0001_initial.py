import django.db.models.deletion
import django.utils.timezone
import kandev.core.records
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    # Format 1 records it under these names.
    replaces = [
        ('board', '0002_initial'),
        ('board', '0003_profile_context'),
        ('board', '0004_base_follows_parent'),
        ('board', '0005_state_since'),
        ('board', '0006_plan_ready'),
    ]

    dependencies = [
        ('agents', '0002_model_fallback'),
        ('projects', '0001_initial'),
        ('sessions', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Task',
            fields=[
                ('id', models.CharField(default=kandev.core.records.new_id, editable=False, max_length=64, primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('position', models.FloatField(default=0, help_text='Lower comes first in its column.')),
                ('title', models.CharField(max_length=200)),
                ('description', models.TextField(blank=True, verbose_name='prompt')),
                ('state', models.CharField(choices=[('idle', 'Idle'), ('blocked', 'Blocked'), ('awaiting_approval', 'Needs approval'), ('queued', 'Queued'), ('running', 'Running'), ('needs_input', 'Needs you'), ('failed', 'Failed')], default='idle', max_length=24)),
                ('state_since', models.DateTimeField(default=django.utils.timezone.now)),
                ('archived_at', models.DateTimeField(blank=True, null=True)),
                ('active_at', models.DateTimeField(default=django.utils.timezone.now, help_text='When it last moved, or a person acted on it.')),
                ('prompt_due', models.BooleanField(default=True, help_text="Its agent has yet to get this step's prompt.")),
                ('signalled', models.BooleanField(default=False, help_text='Its agent has said that this step is complete.')),
                ('planning', models.BooleanField(default=False)),
                ('plan_ready', models.BooleanField(default=False, help_text='Planning has ended, and nobody has acted on the plan.')),
                ('step_mode', models.CharField(blank=True, max_length=200)),
                ('context_from', models.BigIntegerField(default=0, help_text='Its agent is told nothing from before this place.')),
                ('profile_context_from', models.JSONField(blank=True, default=dict, help_text='The same, for single profiles by id.')),
                ('external_id', models.CharField(blank=True, max_length=300)),
                ('agent_made', models.BooleanField(default=False)),
                ('root_id', models.CharField(blank=True, db_index=True, help_text='The task that began this family.', max_length=64)),
                ('depth', models.PositiveIntegerField(default=0)),
                ('attended', models.BooleanField(default=False, help_text='A person has started it or written to it.')),
                ('agent_started', models.BooleanField(default=False)),
                ('approval_reason', models.TextField(blank=True, help_text='Why a person must agree before this task runs.')),
                ('approval_code', models.CharField(blank=True, help_text='rights, count, budget, loop or refused.', max_length=16)),
                ('allowance_usd', models.FloatField(default=0, help_text='What its family may spend past a budget, once approved.')),
                ('halted', models.BooleanField(default=False, help_text='Stopped with its family, so that no step pulls it in.')),
                ('report_due', models.BooleanField(db_index=True, default=False, help_text='Its parent has yet to hear how it ended.')),
                ('automatic_turns', models.PositiveIntegerField(default=0, help_text='Turns since a person last acted on it.')),
                ('profile_source', models.CharField(blank=True, choices=[('explicit', 'Named'), ('current_task', 'Current task'), ('workflow_step', 'Workflow step'), ('workflow', 'Workflow'), ('workspace', 'Workspace default')], max_length=16)),
                ('profile_trace', models.JSONField(blank=True, default=list)),
                ('profile_policy', models.CharField(blank=True, help_text='The Task Actions choice that applied, if one did.', max_length=32)),
                ('profile_repicked', models.BooleanField(default=False, help_text="A person changed its profile, so their next message does not bring a step's back.")),
                ('runner', models.IntegerField(blank=True, db_index=True, help_text='The number of the process that has its agent, if one has.', null=True)),
                ('base_branch', models.CharField(blank=True, max_length=250)),
                ('base_follows_parent', models.BooleanField(default=False, help_text='Its parent had no branch yet to start from.')),
                ('branch', models.CharField(blank=True, max_length=250)),
                ('worktree_path', models.CharField(blank=True, max_length=4000)),
                ('saved_work', models.CharField(blank=True, help_text='The commit that its next worktree restores.', max_length=64)),
                ('kept_reason', models.TextField(blank=True, help_text='Why archiving left its folder in place.')),
                ('pushed_branch', models.TextField(blank=True, help_text="Its branch's name on the remote.")),
                ('merged_commit', models.CharField(blank=True, help_text='What last landed on the base branch.', max_length=64)),
                ('merged_head', models.CharField(blank=True, help_text='Its own branch at that time.', max_length=64)),
                ('prepared', models.BooleanField(default=False, help_text='Whether its folder has been set up.')),
                ('agent_profile', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='agents.agentprofile')),
                ('asked_by', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='tasks.task')),
                ('blockers', models.ManyToManyField(blank=True, related_name='blocked', to='tasks.task')),
                ('creator', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='created_tasks', to='tasks.task')),
                ('executor', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='agents.executor')),
                ('executor_profile', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='agents.executorprofile')),
                ('latest_session', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='sessions.session')),
                ('next_step', models.ForeignKey(blank=True, help_text='It waits for room there.', null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='waiting', to='projects.workflowstep')),
                ('owner', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='tasks', to=settings.AUTH_USER_MODEL)),
                ('parent', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='subtasks', to='tasks.task')),
                ('repository', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='tasks', to='projects.repository')),
                ('step_profile', models.ForeignKey(blank=True, help_text="Named by the step that the task was moved into. It runs instead of the task's own.", null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='agents.agentprofile')),
                ('workflow_step', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='tasks', to='projects.workflowstep')),
                ('workspace', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='tasks', to='projects.workspace')),
            ],
            options={
                'ordering': ['created_at'],
                'db_table': 'board_task',
                'indexes': [models.Index(condition=models.Q(('plan_ready', True)), fields=['owner'], name='task_with_plan_ready'), models.Index(fields=['workflow_step', 'archived_at', 'position'], name='task_column'), models.Index(fields=['state', 'owner'], name='task_attention'), models.Index(fields=['workspace', 'archived_at', 'created_at'], name='task_list')],
                'constraints': [models.CheckConstraint(condition=models.Q(('state__in', ['idle', 'blocked', 'awaiting_approval', 'queued', 'running', 'needs_input', 'failed'])), name='task_state_is_known'), models.CheckConstraint(condition=models.Q(models.Q(('agent_profile', None), ('profile_source', '')), models.Q(('agent_profile__isnull', False), ('profile_source__in', ['explicit', 'current_task', 'workflow_step', 'workflow', 'workspace'])), _connector='OR'), name='task_profile_has_a_source'), models.UniqueConstraint(condition=models.Q(('external_id', ''), _negated=True), fields=('workspace', 'external_id'), name='external_id_once')],
            },
        ),
    ]
