import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('board', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Spend',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('day', models.DateField()),
                ('source_id', models.CharField(help_text='The session or the utility call.', max_length=64)),
                ('title', models.CharField(help_text='Of the task, or of the utility.', max_length=200)),
                ('family_id', models.CharField(blank=True, db_index=True, max_length=64)),
                ('agent_made', models.BooleanField(default=False)),
                ('utility', models.BooleanField(default=False)),
                ('profile_name', models.CharField(max_length=200)),
                ('model', models.CharField(blank=True, help_text='Empty if the agent did not name it.', max_length=300)),
                ('turns', models.PositiveIntegerField(default=0)),
                ('cost_usd', models.FloatField(blank=True, help_text='Empty when the agent reports none.', null=True)),
                ('input_tokens', models.BigIntegerField(blank=True, null=True)),
                ('output_tokens', models.BigIntegerField(blank=True, null=True)),
                ('task', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='board.task')),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'ordering': ['-day', '-id'],
                'indexes': [models.Index(fields=['user', 'day'], name='spend_by_day'), models.Index(fields=['day'], name='spend_day')],
                'constraints': [models.UniqueConstraint(fields=('source_id', 'day', 'model'), name='one_spend_a_day')],
            },
        ),
    ]
