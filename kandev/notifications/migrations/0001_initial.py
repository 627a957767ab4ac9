import django.db.models.deletion
import django.utils.timezone
import kandev.core.records
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Target',
            fields=[
                ('id', models.CharField(default=kandev.core.records.new_id, editable=False, max_length=64, primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('name', models.CharField(max_length=100)),
                ('scheme', models.CharField(max_length=32)),
                ('sealed_url', models.TextField(editable=False)),
                ('needs_you', models.BooleanField(default=True)),
                ('fails', models.BooleanField(default=True)),
                ('finishes', models.BooleanField(default=True)),
                ('meets_limit', models.BooleanField(default=True)),
                ('last_sent_at', models.DateTimeField(blank=True, null=True)),
                ('last_error', models.TextField(blank=True, help_text='Why the latest attempt failed, if it did.')),
                ('last_error_at', models.DateTimeField(blank=True, null=True)),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='notification_targets', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'verbose_name': 'notification target',
                'ordering': ['created_at'],
            },
        ),
        migrations.CreateModel(
            name='Notification',
            fields=[
                ('id', models.CharField(default=kandev.core.records.new_id, editable=False, max_length=64, primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('kind', models.CharField(max_length=16)),
                ('task_id', models.CharField(blank=True, max_length=64)),
                ('title', models.TextField()),
                ('text', models.TextField()),
                ('path', models.CharField(help_text='The page that it links to.', max_length=200)),
                ('attempts', models.PositiveIntegerField(default=0)),
                ('due_at', models.DateTimeField(blank=True, db_index=True, default=django.utils.timezone.now, help_text='Empty once it is sent or given up.', null=True)),
                ('target', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='notifications', to='notifications.target')),
            ],
            options={
                'ordering': ['created_at'],
            },
        ),
    ]
