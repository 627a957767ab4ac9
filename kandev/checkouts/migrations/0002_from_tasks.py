from django.db import migrations

COLUMNS = (
    "id, created_at, repository_id, branch, base_branch, base_follows_parent, saved_work, kept_reason, pushed_branch, "
    "merged_commit, merged_head, prepared"
)


class Migration(migrations.Migration):
    """Give each task a checkout, with the task's own id."""

    dependencies = [
        ('checkouts', '0001_initial'),
    ]

    operations = [
        migrations.RunSQL(
            f"INSERT INTO checkouts_checkout (task_id, path, {COLUMNS}) SELECT id, worktree_path, {COLUMNS} FROM tasks_task"
        ),
    ]
