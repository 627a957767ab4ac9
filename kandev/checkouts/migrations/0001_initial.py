import django.db.models.deletion
import kandev.core.records
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('projects', '0002_plain_names'),
        ('tasks', '0002_plain_names'),
    ]

    operations = [
        migrations.CreateModel(
            name='Checkout',
            fields=[
                ('id', models.CharField(default=kandev.core.records.new_id, editable=False, max_length=64, primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('path', models.CharField(blank=True, help_text='Its folder, once that is complete.', max_length=4000)),
                ('branch', models.CharField(blank=True, max_length=250)),
                ('base_branch', models.CharField(blank=True, max_length=250)),
                ('base_follows_parent', models.BooleanField(default=False, help_text='Its parent had no branch yet to start from.')),
                ('saved_work', models.CharField(blank=True, help_text='The commit that its next worktree restores.', max_length=64)),
                ('kept_reason', models.TextField(blank=True, help_text='Why archiving left its folder in place.')),
                ('pushed_branch', models.TextField(blank=True, help_text="Its branch's name on the remote.")),
                ('merged_commit', models.CharField(blank=True, help_text='What last landed on the base branch.', max_length=64)),
                ('merged_head', models.CharField(blank=True, help_text='Its own branch at that time.', max_length=64)),
                ('prepared', models.BooleanField(default=False, help_text='Whether its folder has been set up.')),
                ('repository', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='checkouts', to='projects.repository')),
                ('task', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='checkouts', to='tasks.task')),
            ],
            options={
                'ordering': ['created_at'],
                'constraints': [models.UniqueConstraint(fields=('task', 'repository'), name='repository_once_in_a_task')],
            },
        ),
    ]
