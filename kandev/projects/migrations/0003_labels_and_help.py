import django.core.validators
import django.db.models.deletion
import kandev.agents.fields
import kandev.projects.step_events
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('agents', '0004_labels_and_help'),
        ('projects', '0002_plain_names'),
    ]

    operations = [
        migrations.AlterField(
            model_name='repository',
            name='copy_files',
            field=models.TextField(blank=True, help_text='Ignored files that a worktree needs, as .gitignore patterns: one a line, or with commas between. Those in the repository’s .worktreeinclude are copied too.', verbose_name='files to copy'),
        ),
        migrations.AlterField(
            model_name='repository',
            name='default_branch',
            field=models.CharField(blank=True, help_text='New tasks branch from it, and others keep the branch that they started from. Left empty, it is read from the repository.', max_length=250, verbose_name='base branch'),
        ),
        migrations.AlterField(
            model_name='repository',
            name='local_path',
            field=models.CharField(help_text='A git checkout on the machine that runs Kandev. If it has moved, give its new place: its tasks follow.', max_length=4000, verbose_name='folder'),
        ),
        migrations.AlterField(
            model_name='repository',
            name='setup_script',
            field=models.TextField(blank=True, help_text='Runs in each new worktree, after the files are copied. Its output shows in the conversation, and if it fails, the agent does not start.', verbose_name='set-up script'),
        ),
        migrations.AlterField(
            model_name='workflowstep',
            name='auto_advance_requires_signal',
            field=models.BooleanField(default=False, verbose_name='move on only once the agent signals that the step is done'),
        ),
        migrations.AlterField(
            model_name='workflowstep',
            name='auto_archive_after_hours',
            field=models.PositiveIntegerField(default=0, help_text="Counted from a task's last activity. 0 is never.", validators=[django.core.validators.MaxValueValidator(1000000)], verbose_name='archive after (hours)'),
        ),
        migrations.AlterField(
            model_name='workflowstep',
            name='cancel_triggers_turn_complete',
            field=models.BooleanField(default=False, verbose_name='also move on when I stop the agent'),
        ),
        migrations.AlterField(
            model_name='workflowstep',
            name='events',
            field=models.JSONField(blank=True, default=dict, validators=[kandev.projects.step_events.validate_events], verbose_name='actions'),
        ),
        migrations.AlterField(
            model_name='workflowstep',
            name='is_start_step',
            field=models.BooleanField(default=False, verbose_name='tasks start here'),
        ),
        migrations.AlterField(
            model_name='workflowstep',
            name='prompt',
            field=models.TextField(blank=True, help_text="{{task_prompt}} stands for the task's own prompt. Left empty, the agent gets just that."),
        ),
        migrations.AlterField(
            model_name='workflowstep',
            name='pull_from_step',
            field=models.ForeignKey(blank=True, help_text='Fills free places, so it needs a WIP limit. Adding a card does not trigger a pull.', null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='projects.workflowstep', verbose_name='pull tasks from'),
        ),
        migrations.AlterField(
            model_name='workflowstep',
            name='wip_limit',
            field=models.PositiveIntegerField(default=0, help_text='The most tasks that it holds. 0 is no limit.', validators=[django.core.validators.MaxValueValidator(1000000)], verbose_name='WIP limit'),
        ),
        migrations.AlterField(
            model_name='workspace',
            name='default_agent_profile',
            field=models.ForeignKey(blank=True, error_messages={'invalid': 'There is no profile with the id %(value)r.'}, help_text='For a new task that gets no profile from anywhere else.', null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='agents.agentprofile', validators=[kandev.agents.fields.validate_choosable], verbose_name='default profile'),
        ),
        migrations.AlterField(
            model_name='workspace',
            name='default_executor_profile',
            field=models.ForeignKey(blank=True, error_messages={'invalid': 'There is no executor profile with the id %(value)r.'}, help_text='Where agents work. A worktree gives each task its own folder and branch. In your checkout, agents edit the very files that you have open.', null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='agents.executorprofile'),
        ),
    ]
