from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('review', '0001_initial'),
    ]

    operations = [
        migrations.AddField(
            model_name='comment',
            name='line_hashes',
            field=models.TextField(blank=True, editable=False, help_text='A hash of each line of the file then, to follow the line through edits.'),
        ),
        migrations.AlterField(
            model_name='comment',
            name='quote',
            field=models.TextField(blank=True, help_text="The line's text when the comment was written."),
        ),
    ]
