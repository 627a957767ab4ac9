import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('tasks', '0003_remove_checkout_fields'),
    ]

    operations = [
        migrations.CreateModel(
            name='Lease',
            fields=[
                ('task', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='lease', serialize=False, to='tasks.task')),
                ('runner', models.IntegerField(db_index=True, help_text='The number of the process.')),
            ],
        ),
    ]
