from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('checkouts', '0002_from_tasks'),
    ]

    operations = [
        migrations.AddField(
            model_name='checkout',
            name='merging_commit',
            field=models.CharField(blank=True, help_text='What is about to land, or just has.', max_length=64),
        ),
        migrations.AddField(
            model_name='checkout',
            name='merging_head',
            field=models.CharField(blank=True, help_text='Its own branch at that time.', max_length=64),
        ),
    ]
