from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('sessions', '0002_initial'),
        ('tasks', '0002_plain_names'),
    ]

    operations = [
        migrations.AlterModelOptions(
            name='message',
            options={'ordering': ['sequence', 'id']},
        ),
        migrations.RemoveIndex(
            model_name='message',
            name='message_order',
        ),
        migrations.RemoveIndex(
            model_name='message',
            name='message_order_in_session',
        ),
        migrations.RenameField(
            model_name='session',
            old_name='offers',
            new_name='capabilities',
        ),
        migrations.RenameField(
            model_name='spend',
            old_name='family_id',
            new_name='tree_id',
        ),
        migrations.RenameField(
            model_name='message',
            old_name='place',
            new_name='sequence',
        ),
        migrations.AlterField(
            model_name='message',
            name='sequence',
            field=models.BigIntegerField(default=0, help_text='Its order. A queued prompt gets a new one when it is sent.'),
        ),
        migrations.AddIndex(
            model_name='message',
            index=models.Index(fields=['task', 'sequence'], name='message_order'),
        ),
        migrations.AddIndex(
            model_name='message',
            index=models.Index(fields=['session', 'sequence'], name='message_order_in_session'),
        ),
        migrations.AlterModelTable(
            name='attachment',
            table=None,
        ),
        migrations.AlterModelTable(
            name='clock',
            table=None,
        ),
        migrations.AlterModelTable(
            name='message',
            table=None,
        ),
        migrations.AlterModelTable(
            name='session',
            table=None,
        ),
        migrations.AlterModelTable(
            name='spend',
            table=None,
        ),
    ]
