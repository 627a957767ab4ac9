import django.db.models.deletion
import kandev.board.step_events
import kandev.core.records
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('profiles', '0001_initial'),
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
            name='Task',
            fields=[
                ('id', models.CharField(default=kandev.core.records.new_id, editable=False, max_length=64, primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('position', models.FloatField(default=0, help_text='Lower comes first in its column.')),
                ('title', models.CharField(max_length=200)),
                ('description', models.TextField(blank=True, verbose_name='prompt')),
                ('state', models.CharField(choices=[('idle', 'Idle'), ('blocked', 'Blocked'), ('awaiting_approval', 'Needs approval'), ('queued', 'Queued'), ('running', 'Running'), ('needs_input', 'Needs you'), ('failed', 'Failed')], default='idle', max_length=24)),
                ('archived_at', models.DateTimeField(blank=True, null=True)),
                ('external_id', models.CharField(blank=True, max_length=300)),
                ('agent_made', models.BooleanField(default=False)),
                ('root_id', models.CharField(blank=True, db_index=True, help_text='The task that began this family.', max_length=64)),
                ('depth', models.PositiveIntegerField(default=0)),
                ('agent_started', models.BooleanField(default=False)),
                ('approval_reason', models.TextField(blank=True, help_text='Why a person must agree before this task runs.')),
                ('automatic_turns', models.PositiveIntegerField(default=0, help_text='Turns since a person last acted on it.')),
                ('profile_source', models.CharField(blank=True, choices=[('explicit', 'Named'), ('current_task', 'Current task'), ('workflow_step', 'Workflow step'), ('workflow', 'Workflow'), ('workspace', 'Workspace default')], max_length=16)),
                ('profile_trace', models.JSONField(blank=True, default=list)),
                ('profile_policy', models.CharField(blank=True, help_text='The Task Actions choice that applied, if one did.', max_length=32)),
                ('profile_repicked', models.BooleanField(default=False, help_text="A person changed its profile, so their next message does not bring a step's back.")),
                ('base_branch', models.CharField(blank=True, max_length=250)),
                ('branch', models.CharField(blank=True, max_length=250)),
                ('worktree_path', models.CharField(blank=True, max_length=4000)),
                ('prepared', models.BooleanField(default=False, help_text='Whether its folder has been set up.')),
                ('agent_profile', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='profiles.agentprofile')),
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
