from django.db import migrations, models


class Migration(migrations.Migration):

    # Format 1 records it under these names.
    replaces = [
        ('profiles', '0002_model_fallback'),
    ]

    dependencies = [
        ('agents', '0001_initial'),
    ]

    operations = [
        migrations.AddField(
            model_name='agentprofile',
            name='auto_fallback',
            field=models.BooleanField(db_default=False, default=False, help_text='Lets the agent pick instead, which may cost more. The fallback model is then kept, but not used.', verbose_name='automatic fallback'),
        ),
        migrations.AddField(
            model_name='agentprofile',
            name='fallback_model',
            field=models.CharField(blank=True, db_default='', default='', help_text='Runs when the profile’s own model is unavailable. With none, the task stops and says why.', max_length=300),
        ),
    ]
