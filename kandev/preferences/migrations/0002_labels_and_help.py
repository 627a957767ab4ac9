import django.core.validators
import django.db.models.deletion
import kandev.agents.fields
import kandev.preferences.models
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('agents', '0004_labels_and_help'),
        ('preferences', '0001_initial'),
    ]

    operations = [
        migrations.AlterField(
            model_name='usersettings',
            name='confirm_task_archive',
            field=models.BooleanField(default=True, help_text='Kandev asks before it archives a task for you. Turn this off to archive in one step.', verbose_name='confirm before archiving'),
        ),
        migrations.AlterField(
            model_name='usersettings',
            name='daily_budget_usd',
            field=models.FloatField(blank=True, help_text='Counts all your agents.', null=True, validators=[kandev.preferences.models.validate_budget], verbose_name='budget per day, in US dollars'),
        ),
        migrations.AlterField(
            model_name='usersettings',
            name='default_utility_agent_profile',
            field=models.ForeignKey(blank=True, error_messages={'invalid': 'There is no profile with the id %(value)r.'}, help_text='Each member has their own. A quick, cheap model suits these short jobs.', null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='agents.agentprofile', validators=[kandev.agents.fields.validate_choosable], verbose_name='default utility profile'),
        ),
        migrations.AlterField(
            model_name='usersettings',
            name='max_auto_started_tasks',
            field=models.PositiveIntegerField(default=10, help_text='Further tasks wait for your approval.', validators=[django.core.validators.MinValueValidator(0), django.core.validators.MaxValueValidator(10000)], verbose_name='tasks agents may start, per task of yours'),
        ),
        migrations.AlterField(
            model_name='usersettings',
            name='max_running_agents',
            field=models.PositiveIntegerField(default=4, help_text='Further tasks wait in a queue.', validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(500)], verbose_name='agents working at once'),
        ),
        migrations.AlterField(
            model_name='usersettings',
            name='max_spawn_depth',
            field=models.PositiveIntegerField(default=3, help_text='Yours is level 0. Deeper ones are refused.', validators=[django.core.validators.MinValueValidator(0), django.core.validators.MaxValueValidator(100)], verbose_name='levels of agent-made tasks'),
        ),
        migrations.AlterField(
            model_name='usersettings',
            name='max_spawned_tasks',
            field=models.PositiveIntegerField(default=100, help_text='Further tasks are refused.', validators=[django.core.validators.MinValueValidator(0), django.core.validators.MaxValueValidator(10000)], verbose_name='tasks agents may create, per task of yours'),
        ),
        migrations.AlterField(
            model_name='usersettings',
            name='mcp_task_agent_profile_default',
            field=kandev.preferences.models.ProfileDefaultField(choices=[('current_task', 'Current task profile'), ('workspace_default', 'Workspace default profile')], default='current_task', error_messages={'blank': 'That is not one of the choices. Use current_task or workspace_default.', 'invalid_choice': 'That is not one of the choices. Use current_task or workspace_default.', 'null': 'That is not one of the choices. Use current_task or workspace_default.'}, help_text='Where a task gets its profile when an agent creates it and names none.', max_length=32, verbose_name='profile for tasks that agents create'),
        ),
        migrations.AlterField(
            model_name='usersettings',
            name='task_budget_usd',
            field=models.FloatField(blank=True, help_text='Counts the tasks that its agents create too.', null=True, validators=[kandev.preferences.models.validate_budget], verbose_name='budget per task, in US dollars'),
        ),
    ]
