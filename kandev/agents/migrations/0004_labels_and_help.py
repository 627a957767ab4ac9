import kandev.agents.validators
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('agents', '0003_plain_names'),
    ]

    operations = [
        migrations.AlterField(
            model_name='agentprofile',
            name='auto_approve',
            field=models.BooleanField(default=False, help_text='Kandev says yes to every request, so the agent can run any command and change or delete any file that you can, also outside the task’s folder. Text in a repository or on a web page can mislead it into that.', verbose_name='auto-approve'),
        ),
        migrations.AlterField(
            model_name='agentprofile',
            name='auto_fallback',
            field=models.BooleanField(db_default=False, default=False, help_text='Lets the agent pick instead, which may cost more. The fallback model is then kept, but not used.', verbose_name='automatic fallback'),
        ),
        migrations.AlterField(
            model_name='agentprofile',
            name='cli_flags',
            field=models.JSONField(blank=True, default=list, help_text='Added after the agent’s command. No shell runs them, so ~ and $NAME are not expanded. A flag can change what the agent does unasked. Put keys in a secret, not here.', validators=[kandev.agents.validators.validate_arguments], verbose_name='flags'),
        ),
        migrations.AlterField(
            model_name='agentprofile',
            name='command_prefix',
            field=models.CharField(blank=True, help_text='A program that starts the agent, such as a sandbox or “nice -n 10”.', max_length=4000, validators=[kandev.agents.validators.validate_command_line]),
        ),
        migrations.AlterField(
            model_name='agentprofile',
            name='config_options',
            field=models.JSONField(blank=True, default=dict, validators=[kandev.agents.validators.validate_options], verbose_name='options'),
        ),
        migrations.AlterField(
            model_name='agentprofile',
            name='enabled',
            field=models.BooleanField(default=True, help_text='A disabled profile cannot be picked and runs nothing. Kandev never picks another in its place.'),
        ),
        migrations.AlterField(
            model_name='agentprofile',
            name='fallback_model',
            field=models.CharField(blank=True, db_default='', default='', help_text='Runs when the profile’s own model is unavailable. With none, the task stops and says why.', max_length=300),
        ),
        migrations.AlterField(
            model_name='agentprofile',
            name='mode',
            field=models.CharField(blank=True, help_text='A mode sets what the agent may do unasked. If the agent lacks this one, nothing runs.', max_length=200),
        ),
        migrations.AlterField(
            model_name='agentprofile',
            name='model',
            field=models.CharField(blank=True, help_text='The model’s exact id. Leave it empty to let the agent choose.', max_length=300),
        ),
        migrations.AlterField(
            model_name='agentprofile',
            name='name',
            field=models.CharField(help_text='Cards show it, and agents see it when they pick a profile.', max_length=200),
        ),
        migrations.AlterField(
            model_name='executorprofile',
            name='prepare_script',
            field=models.TextField(blank=True, help_text='A shell script that runs in the task’s folder before its first agent starts.'),
        ),
    ]
