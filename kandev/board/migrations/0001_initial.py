import django.core.validators
import django.db.models.deletion
import django.utils.timezone
import kandev.board.step_events
import kandev.core.records
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('profiles', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Repository',
            fields=[
                ('id', models.CharField(default=kandev.core.records.new_id, editable=False, max_length=64, primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('name', models.CharField(blank=True, help_text="Left empty, it is the folder's name.", max_length=200)),
                ('local_path', models.CharField(max_length=4000, verbose_name='folder')),
                ('default_branch', models.CharField(blank=True, help_text='Tasks branch from it. Left empty, it is read from the repository.', max_length=250)),
                ('url', models.CharField(blank=True, max_length=2000, verbose_name='cloned from')),
                ('setup_script', models.TextField(blank=True, help_text='Runs in each new worktree.', verbose_name='set-up script')),
                ('copy_files', models.TextField(blank=True, help_text='Ignored files that each worktree needs, such as .env: one pattern a line.', verbose_name='files to copy')),
            ],
            options={
                'verbose_name_plural': 'repositories',
                'ordering': ['created_at'],
            },
        ),
        migrations.CreateModel(
            name='Workflow',
            fields=[
                ('id', models.CharField(default=kandev.core.records.new_id, editable=False, max_length=64, primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('name', models.CharField(max_length=200)),
                ('description', models.TextField(blank=True)),
                ('prompt', models.TextField(blank=True, help_text='Comes before the prompt of every step.')),
            ],
            options={
                'ordering': ['created_at'],
            },
        ),
        migrations.CreateModel(
            name='WorkflowStep',
            fields=[
                ('id', models.CharField(default=kandev.core.records.new_id, editable=False, max_length=64, primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('name', models.CharField(max_length=200)),
                ('position', models.IntegerField()),
                ('color', models.CharField(choices=[('bg-neutral-400', 'Grey'), ('bg-blue-500', 'Blue'), ('bg-cyan-500', 'Cyan'), ('bg-green-500', 'Green'), ('bg-yellow-500', 'Yellow'), ('bg-orange-500', 'Orange'), ('bg-red-500', 'Red'), ('bg-purple-500', 'Purple')], default='bg-neutral-400', max_length=32, verbose_name='colour')),
                ('is_start_step', models.BooleanField(default=False, verbose_name='start step')),
                ('prompt', models.TextField(blank=True, help_text="What its agent is sent. {{task_prompt}} stands for the task's prompt.")),
                ('allow_manual_move', models.BooleanField(default=True, verbose_name='people can move tasks here')),
                ('show_in_command_panel', models.BooleanField(default=False, help_text='Has no effect here; it is kept for export.')),
                ('auto_advance_requires_signal', models.BooleanField(default=False, verbose_name="wait for the agent's signal")),
                ('cancel_triggers_turn_complete', models.BooleanField(default=False, verbose_name='a stop completes the turn')),
                ('auto_archive_after_hours', models.PositiveIntegerField(default=0, help_text='0 is never.', validators=[django.core.validators.MaxValueValidator(1000000)])),
                ('wip_limit', models.PositiveIntegerField(default=0, help_text='0 is none.', validators=[django.core.validators.MaxValueValidator(1000000)], verbose_name='WIP limit')),
                ('events', models.JSONField(blank=True, default=dict, validators=[kandev.board.step_events.validate_events])),
            ],
            options={
                'ordering': ['position'],
            },
        ),
        migrations.CreateModel(
            name='Workspace',
            fields=[
                ('id', models.CharField(default=kandev.core.records.new_id, editable=False, max_length=64, primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('name', models.CharField(max_length=200)),
            ],
            options={
                'ordering': ['created_at'],
            },
        ),
        migrations.CreateModel(
            name='Invitation',
            fields=[
                ('id', models.CharField(default=kandev.core.records.new_id, editable=False, max_length=64, primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('name', models.CharField(help_text='Who it is for.', max_length=100)),
                ('is_admin', models.BooleanField(default=False)),
                ('digest', models.CharField(editable=False, max_length=64, unique=True)),
                ('expires_at', models.DateTimeField()),
                ('by', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'ordering': ['-created_at'],
            },
        ),
        migrations.CreateModel(
            name='Task',
            fields=[
                ('id', models.CharField(default=kandev.core.records.new_id, editable=False, max_length=64, primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('position', models.FloatField(default=0, help_text='Lower comes first in its column.')),
                ('title', models.CharField(max_length=200)),
                ('description', models.TextField(blank=True, verbose_name='prompt')),
                ('state', models.CharField(choices=[('idle', 'Idle'), ('blocked', 'Blocked'), ('awaiting_approval', 'Needs approval'), ('queued', 'Queued'), ('running', 'Running'), ('needs_input', 'Needs you'), ('failed', 'Failed')], default='idle', max_length=24)),
                ('archived_at', models.DateTimeField(blank=True, null=True)),
                ('active_at', models.DateTimeField(default=django.utils.timezone.now, help_text='When it last moved, or a person acted on it.')),
                ('prompt_due', models.BooleanField(default=True, help_text="Its agent has yet to get this step's prompt.")),
                ('signalled', models.BooleanField(default=False, help_text='Its agent has said that this step is complete.')),
                ('planning', models.BooleanField(default=False)),
                ('step_mode', models.CharField(blank=True, max_length=200)),
                ('context_from', models.BigIntegerField(default=0, help_text='Its agent is told nothing from before this place.')),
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
                ('branch', models.CharField(blank=True, max_length=250)),
                ('worktree_path', models.CharField(blank=True, max_length=4000)),
                ('saved_work', models.CharField(blank=True, help_text='The commit that its next worktree restores.', max_length=64)),
                ('kept_reason', models.TextField(blank=True, help_text='Why archiving left its folder in place.')),
                ('pushed_branch', models.TextField(blank=True, help_text="Its branch's name on the remote.")),
                ('merged_commit', models.CharField(blank=True, help_text='What last landed on the base branch.', max_length=64)),
                ('merged_head', models.CharField(blank=True, help_text='Its own branch at that time.', max_length=64)),
                ('prepared', models.BooleanField(default=False, help_text='Whether its folder has been set up.')),
                ('agent_profile', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='profiles.agentprofile')),
                ('asked_by', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='board.task')),
                ('blockers', models.ManyToManyField(blank=True, related_name='blocked', to='board.task')),
                ('creator', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='created_tasks', to='board.task')),
                ('executor', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='profiles.executor')),
                ('executor_profile', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='profiles.executorprofile')),
            ],
            options={
                'ordering': ['created_at'],
            },
        ),
    ]
