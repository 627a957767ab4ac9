import django.core.validators
import django.db.models.deletion
import kandev.core.records
import kandev.preferences.models
import kandev.agents.fields
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('agents', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='UserSettings',
            fields=[
                ('id', models.CharField(default=kandev.core.records.new_id, editable=False, max_length=64, primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('mcp_task_agent_profile_default', kandev.preferences.models.ProfileDefaultField(choices=[('current_task', 'Current task profile'), ('workspace_default', 'Workspace default profile')], default='current_task', error_messages={'blank': 'That is not one of the choices. Use current_task or workspace_default.', 'invalid_choice': 'That is not one of the choices. Use current_task or workspace_default.', 'null': 'That is not one of the choices. Use current_task or workspace_default.'}, help_text='Where a task gets its profile when an agent creates it and names none.', max_length=32, verbose_name='profile for tasks that agents create')),
                ('confirm_task_archive', models.BooleanField(default=True, help_text='Kandev asks before it archives a task for you. Turn this off to archive in one step.', verbose_name='confirm before archiving')),
                ('max_running_agents', models.PositiveIntegerField(default=4, help_text='Further tasks wait in a queue.', validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(500)], verbose_name='agents working at once')),
                ('max_spawn_depth', models.PositiveIntegerField(default=3, help_text='Yours is level 0. Deeper ones are refused.', validators=[django.core.validators.MinValueValidator(0), django.core.validators.MaxValueValidator(100)], verbose_name='levels of agent-made tasks')),
                ('max_auto_started_tasks', models.PositiveIntegerField(default=10, help_text='Further tasks wait for your approval.', validators=[django.core.validators.MinValueValidator(0), django.core.validators.MaxValueValidator(10000)], verbose_name='tasks agents may start, per task of yours')),
                ('max_spawned_tasks', models.PositiveIntegerField(default=100, help_text='Further tasks are refused.', validators=[django.core.validators.MinValueValidator(0), django.core.validators.MaxValueValidator(10000)], verbose_name='tasks agents may create, per task of yours')),
                ('task_budget_usd', models.FloatField(blank=True, help_text='Counts the tasks that its agents create too.', null=True, validators=[kandev.preferences.models.validate_budget], verbose_name='budget per task, in US dollars')),
                ('daily_budget_usd', models.FloatField(blank=True, help_text='Counts all your agents.', null=True, validators=[kandev.preferences.models.validate_budget], verbose_name='budget per day, in US dollars')),
                ('agents_paused', models.BooleanField(default=False, verbose_name='pause all agents')),
                ('default_utility_agent_profile', models.ForeignKey(blank=True, error_messages={'invalid': 'There is no profile with the id %(value)r.'}, help_text='Each member has their own. A quick, cheap model suits these short jobs.', null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='agents.agentprofile', validators=[kandev.agents.fields.validate_choosable], verbose_name='default utility profile')),
                ('user', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'verbose_name': 'user settings',
                'verbose_name_plural': 'user settings',
            },
        ),
    ]
