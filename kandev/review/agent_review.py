"""The code review utility reads a task's changes, and what it finds becomes unsent comments."""

import re
from functools import cache, partial

from django.db import transaction

from kandev.accounts.models import User
from kandev.core import records
from kandev.core.bounds import MAX_TEXT
from kandev.errors import Conflict
from kandev.git.changes import Changes
from kandev.git.patches import read_lines
from kandev.git.tracking import hash_lines
from kandev.review.changes import diff_variables, git_folder, work_of
from kandev.review.models import Comment
from kandev.tasks.assist import task_variables
from kandev.tasks.models import Task
from kandev.utilities.calls import call_utility
from kandev.utilities.models import UtilityCall

CODE_REVIEW = "builtin-code-review"
ALL_CLEAR = "No problems found."
# “path:line: text”, also as an item of a list, in bold or as code, or with a range of lines.
FINDING = re.compile(
    r"\s*+(?:[-*] |\d+\. )?[*`]*+(?P<path>.{1,500}?):(?P<line>\d{1,9})(?:-\d+)?[*`]*:[*`]* +(?P<text>\S.*)"
)


def review_with_agent(user: User, task: Task) -> tuple[UtilityCall, list[Comment]]:
    """Run the code review utility, and store its findings as comments.

    A failure is in the call's `error`. This starts an agent, so call it outside a transaction.
    """
    work = work_of(task.checkout)
    if not (work and work.changes.files):
        raise Conflict("This task has no changes to review yet.", code="no_changes")
    call = call_utility(user, CODE_REVIEW, task_variables(task) | diff_variables(work, work.changes), task)
    if call.error or call.task is None:
        return call, []
    comments = comments_in(call.response, task, work.changes)
    with transaction.atomic():
        for comment in comments:
            comment.author = user
            comment.reviewer = call.ran_with
            records.create(comment)
    return call, comments


def comments_in(answer: str, task: Task, changes: Changes) -> list[Comment]:
    """Make a comment for each finding on an existing line, and a general comment from the rest of the answer."""
    blobs = {file.path: file.blob("new") for file in changes.files}
    lines_of = cache(partial(read_lines, git_folder(task.checkout)))
    comments, rest = [], []
    for said in answer.splitlines():
        found = FINDING.fullmatch(said)
        lines = lines_of(blobs.get(found["path"], "")) if found else []
        if found and 0 < (line := int(found["line"])) <= len(lines):
            place = {"path": found["path"], "line": line, "quote": lines[line - 1], "line_hashes": hash_lines(lines)}
            comments.append(Comment(task=task, text=found["text"], **place))
        else:
            rest.append(said)
    if (general := "\n".join(rest).strip()) not in ("", ALL_CLEAR):
        comments.append(Comment(task=task, text=general[:MAX_TEXT]))
    return comments
