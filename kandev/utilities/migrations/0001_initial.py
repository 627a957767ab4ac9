import django.db.models.deletion
import kandev.core.records
import kandev.agents.fields
import kandev.utilities.prompts
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('tasks', '0001_initial'),
        ('agents', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Utility',
            fields=[
                ('id', models.CharField(default=kandev.core.records.new_id, editable=False, max_length=64, primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('name', models.CharField(max_length=200)),
                ('description', models.CharField(blank=True, max_length=1000)),
                ('prompt', models.TextField(validators=[kandev.utilities.prompts.validate_prompt])),
                ('builtin', models.BooleanField(default=False, editable=False)),
                ('enabled', models.BooleanField(default=True)),
                ('profile_binding_state', models.CharField(choices=[('inherit', 'The default utility profile'), ('explicit', 'A profile of its own'), ('unconfigured', 'Unavailable')], max_length=16, verbose_name='binding')),
                ('agent_profile', models.ForeignKey(blank=True, error_messages={'invalid': 'There is no profile with the id %(value)r.'}, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='agents.agentprofile', validators=[kandev.agents.fields.validate_choosable], verbose_name='profile')),
            ],
            options={
                'verbose_name': 'utility agent',
                'ordering': ['-builtin', 'created_at'],
            },
        ),
        migrations.CreateModel(
            name='UtilityCall',
            fields=[
                ('id', models.CharField(default=kandev.core.records.new_id, editable=False, max_length=64, primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('utility_name', models.CharField(max_length=200)),
                ('profile_name', models.CharField(blank=True, max_length=200)),
                ('requested_model', models.CharField(blank=True, max_length=300)),
                ('effective_model', models.TextField(blank=True)),
                ('model_outcome', models.CharField(blank=True, choices=[('as_requested', 'As requested'), ('agent_default', "The agent's default"), ('fallback', 'Fallback'), ('auto_fallback', 'Automatic fallback'), ('refused', 'Refused')], max_length=16)),
                ('models_used', models.JSONField(blank=True, default=list)),
                ('mode', models.TextField(blank=True)),
                ('warning', models.TextField(blank=True, help_text='Why a fallback model ran.')),
                ('response', models.TextField(blank=True)),
                ('error', models.TextField(blank=True)),
                ('duration_ms', models.PositiveIntegerField(blank=True, help_text='Empty while it runs.', null=True)),
                ('cost_usd', models.FloatField(blank=True, help_text='Empty when the agent reports none.', null=True)),
                ('input_tokens', models.BigIntegerField(blank=True, null=True)),
                ('output_tokens', models.BigIntegerField(blank=True, null=True)),
                ('runner', models.IntegerField(blank=True, help_text='The number of the process that makes the call.', null=True)),
                ('process_marker', models.CharField(blank=True, max_length=64)),
                ('agent_profile', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='agents.agentprofile')),
                ('task', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='tasks.task')),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('utility', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='calls', to='utilities.utility')),
            ],
            options={
                'ordering': ['-created_at'],
            },
        ),
        migrations.AddConstraint(
            model_name='utility',
            constraint=models.CheckConstraint(condition=models.Q(models.Q(('agent_profile', None), ('builtin', True), ('profile_binding_state', 'inherit')), models.Q(('agent_profile__isnull', False), ('profile_binding_state', 'explicit')), ('profile_binding_state', 'unconfigured'), _connector='OR'), name='utility_binding_is_whole', violation_error_message='A custom utility needs a profile of its own. Choose one.'),
        ),
        migrations.AddIndex(
            model_name='utilitycall',
            index=models.Index(fields=['utility', '-created_at'], name='utility_history'),
        ),
        migrations.AddIndex(
            model_name='utilitycall',
            index=models.Index(condition=models.Q(('duration_ms', None)), fields=['runner'], name='unfinished_calls'),
        ),
    ]
