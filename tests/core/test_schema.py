from tests.harness import Kandev

# Automatic names hold a hash of the table's name at the time, so only the names that a model gives are compared.
DESCRIBE = """
from django.apps import apps
from django.db import connection

def describe():
    named = {one.name for model in apps.get_models() for one in [*model._meta.indexes, *model._meta.constraints]}
    facts = []
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            for column in connection.introspection.get_table_description(cursor, table):
                facts.append((table, column.name, column.type_code, column.display_size, column.null_ok))
            for name, one in connection.introspection.get_constraints(cursor, table).items():
                kinds = [kind for kind in ("primary_key", "unique", "check", "index") if one[kind]]
                facts.append((table, name if name in named else "", one["columns"], kinds, one["foreign_key"]))
        cursor.execute("SELECT app, name FROM django_migrations")
        return sorted(map(repr, facts + cursor.fetchall()))
"""


def test_a_new_database_is_the_same_as_a_migrated_one(db, tmp_path):
    new = Kandev(tmp_path).migrated().python(f"{DESCRIBE}\nprint(*describe(), sep='\\n')").splitlines()
    exec(DESCRIBE, names := {})
    assert any("tasks_task" in line for line in new)
    assert new == names["describe"]()
