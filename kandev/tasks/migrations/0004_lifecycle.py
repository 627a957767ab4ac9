import django.db.models.deletion
import django.utils.timezone
import kandev.core.records
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('agents', '0003_plain_names'),
        ('projects', '0002_plain_names'),
        ('sessions', '0004_lifecycle'),
        ('tasks', '0003_remove_checkout_fields'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Activity',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('acted', 'A person started it, wrote to it or approved it'), ('moved', 'It entered a step'), ('automatic_turn', 'A turn was asked for without a person'), ('agent_started', 'An agent started it before any person had'), ('signalled', 'Its agent said that the step is complete'), ('halted', 'It was stopped with its task tree'), ('profile_picked', 'Another profile was picked for it'), ('context_reset', "Its agent's context was reset"), ('unarchived', 'It was unarchived')], max_length=16)),
                ('profile_id', models.CharField(blank=True, help_text="The step's profile, for a move or a reset.", max_length=64)),
                ('sequence', models.BigIntegerField(default=0, help_text='For a reset, where in the conversation it was.')),
                ('created_at', models.DateTimeField(auto_now_add=True)),
            ],
            options={
                'verbose_name_plural': 'activity',
                'ordering': ['id'],
            },
        ),
        migrations.CreateModel(
            name='Approval',
            fields=[
                ('id', models.CharField(default=kandev.core.records.new_id, editable=False, max_length=64, primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('kind', models.CharField(choices=[('rights', 'More rights than the agent that asked'), ('count', 'Too many tasks started by agents'), ('loop', 'Too many turns without a person'), ('budget', 'A budget is spent'), ('refused', 'It could not start by itself'), ('plan', 'A plan')], max_length=16)),
                ('status', models.CharField(choices=[('pending', 'Pending'), ('approved', 'Approved'), ('rejected', 'Rejected'), ('withdrawn', 'Withdrawn')], default='pending', max_length=16)),
                ('reason', models.TextField()),
                ('allowed', models.JSONField(blank=True, default=list, help_text='The rights that would need no approval.')),
                ('decided_at', models.DateTimeField(blank=True, null=True)),
                ('shown', models.JSONField(blank=True, default=dict, help_text='Exactly what the person decided on.')),
                ('allowance_usd', models.FloatField(default=0, help_text='What the task tree may spend in all, past a budget.')),
            ],
            options={
                'ordering': ['created_at'],
            },
        ),
        migrations.CreateModel(
            name='PendingReport',
            fields=[
                ('task', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='pending_report', serialize=False, to='tasks.task')),
            ],
        ),
        migrations.RemoveConstraint(
            model_name='task',
            name='task_state_is_known',
        ),
        migrations.RemoveIndex(
            model_name='task',
            name='task_with_plan_ready',
        ),
        migrations.AlterField(
            model_name='task',
            name='planning',
            field=models.BooleanField(default=False, help_text='A step has turned plan mode on, and none has ended it.'),
        ),
        migrations.AlterField(
            model_name='task',
            name='root_id',
            field=models.CharField(blank=True, db_index=True, help_text='The task that began this tree.', max_length=64),
        ),
        migrations.AlterField(
            model_name='task',
            name='state',
            field=models.CharField(choices=[('idle', 'Idle'), ('blocked', 'Blocked'), ('awaiting_approval', 'Needs approval'), ('queued', 'Queued'), ('running', 'Running'), ('needs_input', 'Needs you'), ('merging', 'Merging'), ('committing', 'Committing'), ('failed', 'Failed')], default='idle', editable=False, max_length=24),
        ),
        migrations.AlterField(
            model_name='task',
            name='state_since',
            field=models.DateTimeField(default=django.utils.timezone.now, editable=False),
        ),
        migrations.AddConstraint(
            model_name='task',
            constraint=models.CheckConstraint(condition=models.Q(('state__in', ['idle', 'blocked', 'awaiting_approval', 'queued', 'running', 'needs_input', 'merging', 'committing', 'failed'])), name='task_state_is_known'),
        ),
        migrations.AddField(
            model_name='activity',
            name='task',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='activity', to='tasks.task'),
        ),
        migrations.AddField(
            model_name='activity',
            name='user',
            field=models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name='approval',
            name='asked_by',
            field=models.ForeignKey(blank=True, help_text='The task whose agent asked.', null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='tasks.task'),
        ),
        migrations.AddField(
            model_name='approval',
            name='decided_by',
            field=models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name='approval',
            name='task',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='approvals', to='tasks.task'),
        ),
        migrations.AddIndex(
            model_name='activity',
            index=models.Index(fields=['task', 'kind'], name='activity_by_kind'),
        ),
        migrations.AddIndex(
            model_name='approval',
            index=models.Index(fields=['status', 'kind'], name='approval_by_status'),
        ),
    ]
