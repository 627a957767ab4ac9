from django.db import migrations
from django.db.models.functions import Substr

PREFIX = "Member "


def name_invited_members(apps, schema_editor):
    """An accepted invitation was recorded before its user was signed in."""
    entries = apps.get_model("history", "Entry").objects.using(schema_editor.connection.alias)
    entries.filter(user_name="AnonymousUser", label__startswith=PREFIX).update(user_name=Substr("label", len(PREFIX) + 1))


class Migration(migrations.Migration):
    dependencies = [("history", "0003_index_by_value")]

    operations = [migrations.RunPython(name_invited_members, migrations.RunPython.noop)]
