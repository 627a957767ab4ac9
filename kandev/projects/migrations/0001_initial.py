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
                ('default_agent_profile', models.ForeignKey(blank=True, error_messages={'invalid': 'There is no profile with the id %(value)r.'}, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='agents.agentprofile', validators=[kandev.agents.fields.validate_choosable], verbose_name='default profile')),
                ('default_executor_profile', models.ForeignKey(blank=True, error_messages={'invalid': 'There is no executor profile with the id %(value)r.'}, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='agents.executorprofile')),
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
                ('local_path', models.CharField(max_length=4000, verbose_name='folder')),
                ('default_branch', models.CharField(blank=True, help_text='Tasks branch from it. Left empty, it is read from the repository.', max_length=250)),
                ('url', models.CharField(blank=True, max_length=2000, verbose_name='cloned from')),
                ('setup_script', models.TextField(blank=True, help_text='Runs in each new worktree.', verbose_name='set-up script')),
                ('copy_files', models.TextField(blank=True, help_text='Ignored files that each worktree needs, such as .env: one pattern a line.', verbose_name='files to copy')),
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
                ('is_start_step', models.BooleanField(default=False, verbose_name='start step')),
                ('prompt', models.TextField(blank=True, help_text="What its agent is sent. {{task_prompt}} stands for the task's prompt.")),
                ('allow_manual_move', models.BooleanField(default=True, verbose_name='people can move tasks here')),
                ('show_in_command_panel', models.BooleanField(default=False, help_text='Has no effect here; it is kept for export.')),
                ('auto_advance_requires_signal', models.BooleanField(default=False, verbose_name="wait for the agent's signal")),
                ('cancel_triggers_turn_complete', models.BooleanField(default=False, verbose_name='a stop completes the turn')),
                ('auto_archive_after_hours', models.PositiveIntegerField(default=0, help_text='0 is never.', validators=[django.core.validators.MaxValueValidator(1000000)])),
                ('wip_limit', models.PositiveIntegerField(default=0, help_text='0 is none.', validators=[django.core.validators.MaxValueValidator(1000000)], verbose_name='WIP limit')),
                ('events', models.JSONField(blank=True, default=dict, validators=[kandev.projects.step_events.validate_events])),
                ('agent_profile', models.ForeignKey(blank=True, error_messages={'invalid': 'There is no profile with the id %(value)r.'}, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='agents.agentprofile', validators=[kandev.agents.fields.validate_choosable], verbose_name='profile')),
                ('pull_from_step', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='projects.workflowstep')),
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
