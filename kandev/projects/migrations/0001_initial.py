import django.core.validators
import django.db.models.deletion
import kandev.agents.fields
import kandev.core.records
import kandev.projects.step_events
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    # Format 1 records it under these names.
    replaces = [
        ('board', '0001_initial'),
    ]

    dependencies = [
        ('agents', '0002_model_fallback'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Workspace',
            fields=[
                ('id', models.CharField(default=kandev.core.records.new_id, editable=False, max_length=64, primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('name', models.CharField(max_length=200)),
                ('default_agent_profile', models.ForeignKey(blank=True, error_messages={'invalid': 'There is no profile with the id %(value)r.'}, help_text='For a new task that gets no profile from anywhere else.', null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='agents.agentprofile', validators=[kandev.agents.fields.validate_choosable], verbose_name='default profile')),
                ('default_executor_profile', models.ForeignKey(blank=True, error_messages={'invalid': 'There is no executor profile with the id %(value)r.'}, help_text='Where agents work. A worktree gives each task its own folder and branch. In your checkout, agents edit the very files that you have open.', null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='agents.executorprofile')),
                ('members', models.ManyToManyField(blank=True, related_name='workspaces', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'ordering': ['created_at'],
                'db_table': 'board_workspace',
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
                ('agent_profile', models.ForeignKey(blank=True, error_messages={'invalid': 'There is no profile with the id %(value)r.'}, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='agents.agentprofile', validators=[kandev.agents.fields.validate_choosable], verbose_name='profile')),
                ('workspace', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='workflows', to='projects.workspace')),
            ],
            options={
                'ordering': ['created_at'],
                'db_table': 'board_workflow',
            },
        ),
        migrations.CreateModel(
            name='Repository',
            fields=[
                ('id', models.CharField(default=kandev.core.records.new_id, editable=False, max_length=64, primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('name', models.CharField(blank=True, help_text="Left empty, it is the folder's name.", max_length=200)),
                ('local_path', models.CharField(help_text='A git checkout on the machine that runs Kandev. If it has moved, give its new place: its tasks follow.', max_length=4000, verbose_name='folder')),
                ('default_branch', models.CharField(blank=True, help_text='New tasks branch from it, and others keep the branch that they started from. Left empty, it is read from the repository.', max_length=250, verbose_name='base branch')),
                ('url', models.CharField(blank=True, max_length=2000, verbose_name='cloned from')),
                ('setup_script', models.TextField(blank=True, help_text='Runs in each new worktree, after the files are copied. Its output shows in the conversation, and if it fails, the agent does not start.', verbose_name='set-up script')),
                ('copy_files', models.TextField(blank=True, help_text='Ignored files that a worktree needs, as .gitignore patterns: one a line, or with commas between. Those in the repository’s .worktreeinclude are copied too.', verbose_name='files to copy')),
                ('workspace', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='repositories', to='projects.workspace')),
            ],
            options={
                'verbose_name_plural': 'repositories',
                'ordering': ['created_at'],
                'db_table': 'board_repository',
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
                ('workspaces', models.ManyToManyField(blank=True, related_name='+', to='projects.workspace')),
            ],
            options={
                'ordering': ['-created_at'],
                'db_table': 'board_invitation',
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
                ('is_start_step', models.BooleanField(default=False, verbose_name='tasks start here')),
                ('prompt', models.TextField(blank=True, help_text="{{task_prompt}} stands for the task's own prompt. Left empty, the agent gets just that.")),
                ('allow_manual_move', models.BooleanField(default=True, verbose_name='people can move tasks here')),
                ('show_in_command_panel', models.BooleanField(default=False, help_text='Has no effect here; it is kept for export.')),
                ('auto_advance_requires_signal', models.BooleanField(default=False, verbose_name='move on only once the agent signals that the step is done')),
                ('cancel_triggers_turn_complete', models.BooleanField(default=False, verbose_name='also move on when I stop the agent')),
                ('auto_archive_after_hours', models.PositiveIntegerField(default=0, help_text="Counted from a task's last activity. 0 is never.", validators=[django.core.validators.MaxValueValidator(1000000)], verbose_name='archive after (hours)')),
                ('wip_limit', models.PositiveIntegerField(default=0, help_text='The most tasks that it holds. 0 is no limit.', validators=[django.core.validators.MaxValueValidator(1000000)], verbose_name='WIP limit')),
                ('events', models.JSONField(blank=True, default=dict, validators=[kandev.projects.step_events.validate_events], verbose_name='actions')),
                ('agent_profile', models.ForeignKey(blank=True, error_messages={'invalid': 'There is no profile with the id %(value)r.'}, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='agents.agentprofile', validators=[kandev.agents.fields.validate_choosable], verbose_name='profile')),
                ('pull_from_step', models.ForeignKey(blank=True, help_text='Fills free places, so it needs a WIP limit. Adding a card does not trigger a pull.', null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='projects.workflowstep', verbose_name='pull tasks from')),
                ('workflow', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='steps', to='projects.workflow')),
            ],
            options={
                'ordering': ['position'],
                'db_table': 'board_workflowstep',
                'constraints': [models.UniqueConstraint(fields=('workflow', 'position'), name='one_step_per_position', violation_error_message='Another step of this workflow has that position.')],
            },
        ),
        migrations.AddConstraint(
            model_name='workflow',
            constraint=models.UniqueConstraint(fields=('workspace', 'name'), name='workflow_name_once_per_workspace', violation_error_message='This workspace has a workflow of that name. Choose another name.'),
        ),
        migrations.AddConstraint(
            model_name='repository',
            constraint=models.UniqueConstraint(fields=('workspace', 'local_path'), name='repository_once_per_workspace', violation_error_message='This workspace has that repository already.'),
        ),
    ]
