import django.db.models.deletion
import kandev.core.records
import kandev.agents.validators
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    # Format 1 records it under these names.
    replaces = [
        ('profiles', '0001_initial'),
    ]

    dependencies = [
    ]

    operations = [
        migrations.CreateModel(
            name='Agent',
            fields=[
                ('id', models.CharField(default=kandev.core.records.new_id, editable=False, max_length=64, primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('deleted_at', models.DateTimeField(blank=True, editable=False, null=True)),
                ('name', models.CharField(max_length=200)),
                ('kind', models.CharField(blank=True, editable=False, help_text='Its key in the catalogue, if any.', max_length=32)),
                ('command', models.JSONField(blank=True, default=list, help_text='The program and its arguments. Left empty, an agent from the catalogue uses its usual command.', validators=[kandev.agents.validators.validate_arguments])),
                ('models', models.JSONField(blank=True, default=list, editable=False)),
                ('modes', models.JSONField(blank=True, default=list, editable=False)),
                ('options', models.JSONField(blank=True, default=list, editable=False)),
                ('version', models.CharField(blank=True, editable=False, max_length=200)),
                ('probed_at', models.DateTimeField(blank=True, editable=False, null=True)),
                ('probe_error', models.TextField(blank=True, editable=False)),
                ('probe_code', models.CharField(blank=True, editable=False, max_length=32)),
            ],
            options={
                'db_table': 'profiles_agent',
                'ordering': ['created_at'],
            },
        ),
        migrations.CreateModel(
            name='Executor',
            fields=[
                ('id', models.CharField(default=kandev.core.records.new_id, editable=False, max_length=64, primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('type', models.CharField(choices=[('worktree', 'Worktree'), ('local', 'Local checkout')], max_length=16, unique=True)),
            ],
            options={
                'db_table': 'profiles_executor',
                'ordering': ['-type'],
            },
        ),
        migrations.CreateModel(
            name='AgentProfile',
            fields=[
                ('id', models.CharField(default=kandev.core.records.new_id, editable=False, max_length=64, primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('deleted_at', models.DateTimeField(blank=True, editable=False, null=True)),
                ('name', models.CharField(help_text='Cards show it, and agents see it when they pick a profile.', max_length=200)),
                ('model', models.CharField(blank=True, help_text='The model’s exact id. Leave it empty to let the agent choose.', max_length=300)),
                ('mode', models.CharField(blank=True, help_text='A mode sets what the agent may do unasked. If the agent lacks this one, nothing runs.', max_length=200)),
                ('auto_approve', models.BooleanField(default=False, help_text='Kandev says yes to every request, so the agent can run any command and change or delete any file that you can, also outside the task’s folder. Text in a repository or on a web page can mislead it into that.', verbose_name='auto-approve')),
                ('enabled', models.BooleanField(default=True, help_text='A disabled profile cannot be picked and runs nothing. Kandev never picks another in its place.')),
                ('config_options', models.JSONField(blank=True, default=dict, validators=[kandev.agents.validators.validate_options], verbose_name='options')),
                ('cli_flags', models.JSONField(blank=True, default=list, help_text='Added after the agent’s command. No shell runs them, so ~ and $NAME are not expanded. A flag can change what the agent does unasked. Put keys in a secret, not here.', validators=[kandev.agents.validators.validate_arguments], verbose_name='flags')),
                ('command_prefix', models.CharField(blank=True, help_text='A program that starts the agent, such as a sandbox or “nice -n 10”.', max_length=4000, validators=[kandev.agents.validators.validate_command_line])),
                ('env_vars', models.JSONField(blank=True, default=list, editable=False, verbose_name='environment variables')),
                ('agent', models.ForeignKey(limit_choices_to={'deleted_at': None}, on_delete=django.db.models.deletion.PROTECT, related_name='profiles', to='agents.agent')),
            ],
            options={
                'db_table': 'profiles_agentprofile',
                'verbose_name': 'profile',
                'ordering': ['created_at'],
            },
        ),
        migrations.CreateModel(
            name='ExecutorProfile',
            fields=[
                ('id', models.CharField(default=kandev.core.records.new_id, editable=False, max_length=64, primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('name', models.CharField(max_length=200)),
                ('prepare_script', models.TextField(blank=True, help_text='A shell script that runs in the task’s folder before its first agent starts.')),
                ('env_vars', models.JSONField(blank=True, default=list, editable=False, verbose_name='environment variables')),
                ('executor', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='profiles', to='agents.executor')),
            ],
            options={
                'db_table': 'profiles_executorprofile',
                'ordering': ['created_at'],
            },
        ),
    ]
