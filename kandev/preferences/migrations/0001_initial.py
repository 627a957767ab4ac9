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
                ('mcp_task_agent_profile_default', kandev.preferences.models.ProfileDefaultField(choices=[('current_task', 'Current task profile'), ('workspace_default', 'Workspace default profile')], default='current_task', error_messages={'blank': 'That is not one of the choices. Use current_task or workspace_default.', 'invalid_choice': 'That is not one of the choices. Use current_task or workspace_default.', 'null': 'That is not one of the choices. Use current_task or workspace_default.'}, max_length=32, verbose_name='profile for tasks that agents create')),
                ('confirm_task_archive', models.BooleanField(default=True, verbose_name='confirm before archiving')),
                ('max_running_agents', models.PositiveIntegerField(default=4, validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(500)], verbose_name='agents working at once')),
                ('max_spawn_depth', models.PositiveIntegerField(default=3, validators=[django.core.validators.MinValueValidator(0), django.core.validators.MaxValueValidator(100)], verbose_name='levels of agent-made tasks')),
                ('max_auto_started_tasks', models.PositiveIntegerField(default=10, validators=[django.core.validators.MinValueValidator(0), django.core.validators.MaxValueValidator(10000)], verbose_name='tasks agents may start, per task of yours')),
                ('max_spawned_tasks', models.PositiveIntegerField(default=100, validators=[django.core.validators.MinValueValidator(0), django.core.validators.MaxValueValidator(10000)], verbose_name='tasks agents may create, per task of yours')),
                ('task_budget_usd', models.FloatField(blank=True, null=True, validators=[kandev.preferences.models.validate_budget], verbose_name='budget per task, in US dollars')),
                ('daily_budget_usd', models.FloatField(blank=True, null=True, validators=[kandev.preferences.models.validate_budget], verbose_name='budget per day, in US dollars')),
                ('agents_paused', models.BooleanField(default=False, verbose_name='pause all agents')),
                ('default_utility_agent_profile', models.ForeignKey(blank=True, error_messages={'invalid': 'There is no profile with the id %(value)r.'}, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='agents.agentprofile', validators=[kandev.agents.fields.validate_choosable], verbose_name='default utility profile')),
                ('user', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'verbose_name': 'user settings',
                'verbose_name_plural': 'user settings',
            },
        ),
    ]
