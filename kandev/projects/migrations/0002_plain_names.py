from django.db import migrations


class Migration(migrations.Migration):

    dependencies = [
        ('projects', '0001_initial'),
    ]

    operations = [
        migrations.AlterModelTable(
            name='invitation',
            table=None,
        ),
        migrations.AlterModelTable(
            name='repository',
            table=None,
        ),
        migrations.AlterModelTable(
            name='workflow',
            table=None,
        ),
        migrations.AlterModelTable(
            name='workflowstep',
            table=None,
        ),
        migrations.AlterModelTable(
            name='workspace',
            table=None,
        ),
    ]
