import django.db.models.deletion
import kandev.profiles.fields
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('board', '0001_initial'),
        ('conversations', '0001_initial'),
        ('profiles', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name='task',
            name='latest_session',
            field=models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='conversations.session'),
        ),
        migrations.AddField(
            model_name='task',
            name='owner',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='tasks', to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name='task',
            name='parent',
            field=models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='subtasks', to='board.task'),
        ),
        migrations.AddField(
            model_name='task',
            name='repository',
            field=models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='tasks', to='board.repository'),
        ),
        migrations.AddField(
            model_name='task',
            name='step_profile',
            field=models.ForeignKey(blank=True, help_text="Named by the step that the task was moved into. It runs instead of the task's own.", null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='profiles.agentprofile'),
        ),
        migrations.AddField(
            model_name='workflow',
            name='agent_profile',
            field=models.ForeignKey(blank=True, error_messages={'invalid': 'There is no profile with the id %(value)r.'}, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='profiles.agentprofile', validators=[kandev.profiles.fields.validate_choosable], verbose_name='profile'),
        ),
        migrations.AddField(
            model_name='workflowstep',
            name='agent_profile',
            field=models.ForeignKey(blank=True, error_messages={'invalid': 'There is no profile with the id %(value)r.'}, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='profiles.agentprofile', validators=[kandev.profiles.fields.validate_choosable], verbose_name='profile'),
        ),
        migrations.AddField(
            model_name='workflowstep',
            name='pull_from_step',
            field=models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='board.workflowstep'),
        ),
        migrations.AddField(
            model_name='workflowstep',
            name='workflow',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='steps', to='board.workflow'),
        ),
        migrations.AddField(
            model_name='task',
            name='next_step',
            field=models.ForeignKey(blank=True, help_text='It waits for room there.', null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='waiting', to='board.workflowstep'),
        ),
        migrations.AddField(
            model_name='task',
            name='workflow_step',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='tasks', to='board.workflowstep'),
        ),
        migrations.AddField(
            model_name='workspace',
            name='default_agent_profile',
            field=models.ForeignKey(blank=True, error_messages={'invalid': 'There is no profile with the id %(value)r.'}, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='profiles.agentprofile', validators=[kandev.profiles.fields.validate_choosable], verbose_name='default profile'),
        ),
        migrations.AddField(
            model_name='workspace',
            name='default_executor_profile',
            field=models.ForeignKey(blank=True, error_messages={'invalid': 'There is no executor profile with the id %(value)r.'}, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='profiles.executorprofile'),
        ),
        migrations.AddField(
            model_name='workspace',
            name='members',
            field=models.ManyToManyField(blank=True, related_name='workspaces', to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name='workflow',
            name='workspace',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='workflows', to='board.workspace'),
        ),
        migrations.AddField(
            model_name='task',
            name='workspace',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='tasks', to='board.workspace'),
        ),
        migrations.AddField(
            model_name='repository',
            name='workspace',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='repositories', to='board.workspace'),
        ),
        migrations.AddField(
            model_name='invitation',
            name='workspaces',
            field=models.ManyToManyField(blank=True, related_name='+', to='board.workspace'),
        ),
        migrations.AddConstraint(
            model_name='workflowstep',
            constraint=models.UniqueConstraint(fields=('workflow', 'position'), name='one_step_per_position', violation_error_message='Another step of this workflow has that position.'),
        ),
        migrations.AddConstraint(
            model_name='workflow',
            constraint=models.UniqueConstraint(fields=('workspace', 'name'), name='workflow_name_once_per_workspace', violation_error_message='This workspace has a workflow of that name. Choose another name.'),
        ),
        migrations.AddIndex(
            model_name='task',
            index=models.Index(fields=['workflow_step', 'archived_at', 'position'], name='task_column'),
        ),
        migrations.AddIndex(
            model_name='task',
            index=models.Index(fields=['state', 'owner'], name='task_attention'),
        ),
        migrations.AddIndex(
            model_name='task',
            index=models.Index(fields=['workspace', 'archived_at', 'created_at'], name='task_list'),
        ),
        migrations.AddConstraint(
            model_name='task',
            constraint=models.CheckConstraint(condition=models.Q(('state__in', ['idle', 'blocked', 'awaiting_approval', 'queued', 'running', 'needs_input', 'failed'])), name='task_state_is_known'),
        ),
        migrations.AddConstraint(
            model_name='task',
            constraint=models.CheckConstraint(condition=models.Q(models.Q(('agent_profile', None), ('profile_source', '')), models.Q(('agent_profile__isnull', False), ('profile_source__in', ['explicit', 'current_task', 'workflow_step', 'workflow', 'workspace'])), _connector='OR'), name='task_profile_has_a_source'),
        ),
        migrations.AddConstraint(
            model_name='task',
            constraint=models.UniqueConstraint(condition=models.Q(('external_id', ''), _negated=True), fields=('workspace', 'external_id'), name='external_id_once'),
        ),
        migrations.AddConstraint(
            model_name='repository',
            constraint=models.UniqueConstraint(fields=('workspace', 'local_path'), name='repository_once_per_workspace', violation_error_message='This workspace has that repository already.'),
        ),
    ]
