from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("accounts", "0001_initial"), ("axes", "0001_initial")]

    operations = [
        migrations.CreateModel(
            name="FailedSignIn",
            fields=[],
            options={"verbose_name": "failed sign-in", "proxy": True, "indexes": [], "constraints": []},
            bases=("axes.accessattempt",),
        ),
    ]
