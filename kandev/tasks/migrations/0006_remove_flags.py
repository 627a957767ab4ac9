from django.db import migrations


class Migration(migrations.Migration):

    dependencies = [
        ('tasks', '0005_from_format_1'),
    ]

    operations = [
        migrations.RemoveField(
            model_name='task',
            name='active_at',
        ),
        migrations.RemoveField(
            model_name='task',
            name='agent_started',
        ),
        migrations.RemoveField(
            model_name='task',
            name='allowance_usd',
        ),
        migrations.RemoveField(
            model_name='task',
            name='approval_code',
        ),
        migrations.RemoveField(
            model_name='task',
            name='approval_reason',
        ),
        migrations.RemoveField(
            model_name='task',
            name='asked_by',
        ),
        migrations.RemoveField(
            model_name='task',
            name='attended',
        ),
        migrations.RemoveField(
            model_name='task',
            name='automatic_turns',
        ),
        migrations.RemoveField(
            model_name='task',
            name='context_from',
        ),
        migrations.RemoveField(
            model_name='task',
            name='halted',
        ),
        migrations.RemoveField(
            model_name='task',
            name='plan_ready',
        ),
        migrations.RemoveField(
            model_name='task',
            name='profile_context_from',
        ),
        migrations.RemoveField(
            model_name='task',
            name='profile_repicked',
        ),
        migrations.RemoveField(
            model_name='task',
            name='prompt_due',
        ),
        migrations.RemoveField(
            model_name='task',
            name='report_due',
        ),
        migrations.RemoveField(
            model_name='task',
            name='runner',
        ),
        migrations.RemoveField(
            model_name='task',
            name='signalled',
        ),
        migrations.RemoveField(
            model_name='task',
            name='step_mode',
        ),
    ]
