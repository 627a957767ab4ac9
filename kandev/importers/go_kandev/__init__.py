"""Imports the database of the Go Kandev."""

from django.db import transaction

from kandev.accounts.models import User
from kandev.accounts.users import require_admin
from kandev.history.models import Source
from kandev.history.origin import Origin, acting
from kandev.importers.go_kandev.profiles import import_profiles
from kandev.importers.go_kandev.run import Run
from kandev.importers.go_kandev.settings import import_settings
from kandev.importers.go_kandev.source import Tables, read_database
from kandev.importers.go_kandev.tasks import import_tasks
from kandev.importers.go_kandev.utilities import import_utilities
from kandev.importers.go_kandev.workflows import import_workflows
from kandev.importers.go_kandev.workspaces import import_repositories, import_workspaces
from kandev.importers.report import Report

__all__ = ["import_tables", "read_database"]


@transaction.atomic
def import_tables(owner: User, tables: Tables, *, dry_run: bool = False) -> Report:
    """Import the tables. A dry run does the same work and rolls it back, so its report is the same."""
    require_admin(owner)
    run = Run(owner, tables)
    with acting(Origin(Source.IMPORT, owner.get_username)):
        import_profiles(run)
        import_settings(run)
        import_utilities(run)
        workspaces = import_workspaces(run)
        repositories = import_repositories(run)
        import_workflows(run, workspaces)
        import_tasks(run, repositories)
    transaction.set_rollback(dry_run)
    return run.report
