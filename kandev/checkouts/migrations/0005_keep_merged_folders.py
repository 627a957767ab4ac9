from django.db import migrations
from django.utils import timezone


def keep_merged_folders(apps, schema_editor):
    """An update removes nothing. These are freed when a person asks, or after their task has gone on."""
    checkouts = apps.get_model("checkouts", "Checkout").objects.using(schema_editor.connection.alias)
    checkouts.exclude(merged_commit="").update(kept_at=timezone.now())


class Migration(migrations.Migration):
    dependencies = [("checkouts", "0004_freeing")]

    operations = [migrations.RunPython(keep_merged_folders, migrations.RunPython.noop)]
