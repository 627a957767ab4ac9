from django.db import migrations


class Migration(migrations.Migration):

    dependencies = [
        ('checkouts', '0002_from_tasks'),
        ('tasks', '0002_plain_names'),
    ]

    operations = [
        migrations.RemoveField(
            model_name='task',
            name='base_branch',
        ),
        migrations.RemoveField(
            model_name='task',
            name='base_follows_parent',
        ),
        migrations.RemoveField(
            model_name='task',
            name='branch',
        ),
        migrations.RemoveField(
            model_name='task',
            name='kept_reason',
        ),
        migrations.RemoveField(
            model_name='task',
            name='merged_commit',
        ),
        migrations.RemoveField(
            model_name='task',
            name='merged_head',
        ),
        migrations.RemoveField(
            model_name='task',
            name='prepared',
        ),
        migrations.RemoveField(
            model_name='task',
            name='pushed_branch',
        ),
        migrations.RemoveField(
            model_name='task',
            name='repository',
        ),
        migrations.RemoveField(
            model_name='task',
            name='saved_work',
        ),
        migrations.RemoveField(
            model_name='task',
            name='worktree_path',
        ),
    ]
