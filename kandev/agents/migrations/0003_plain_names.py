from django.db import migrations


class Migration(migrations.Migration):

    dependencies = [
        ('agents', '0002_model_fallback'),
    ]

    operations = [
        migrations.AlterModelTable(
            name='agent',
            table=None,
        ),
        migrations.AlterModelTable(
            name='agentprofile',
            table=None,
        ),
        migrations.AlterModelTable(
            name='executor',
            table=None,
        ),
        migrations.AlterModelTable(
            name='executorprofile',
            table=None,
        ),
    ]
