from django.db import migrations


class Migration(migrations.Migration):

    dependencies = [
        ('sessions', '0004_lifecycle'),
        ('tasks', '0005_from_format_1'),
    ]

    operations = [
        migrations.RemoveField(
            model_name='session',
            name='cost_usd',
        ),
        migrations.RemoveField(
            model_name='session',
            name='in_turn',
        ),
        migrations.RemoveField(
            model_name='session',
            name='reported_cost_usd',
        ),
        migrations.RemoveField(
            model_name='session',
            name='state',
        ),
        migrations.DeleteModel(
            name='Spend',
        ),
    ]
