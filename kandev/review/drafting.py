"""Has the utilities write a commit message or a pull request. Without them there is simply no suggestion."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass

from django.db import connection

from kandev.accounts.models import User
from kandev.errors import Refusal
from kandev.git.changes import between
from kandev.git.worktrees import slug
from kandev.review.changes import diff_variables, work_of
from kandev.tasks.assist import task_variables
from kandev.tasks.models import Task
from kandev.utilities.calls import call_utility, profile_for
from kandev.utilities.models import Utility, UtilityCall

COMMIT = ("builtin-commit-message", "builtin-commit-description")
PULL_REQUEST = ("builtin-pr-title", "builtin-pr-description", "builtin-branch-name")


@dataclass(frozen=True)
class Draft:
    values: dict[str, str]
    by: list[str]  # the profiles and models that wrote it
    problem: str


def can_draft(user: User, utility_ids: tuple[str, ...]) -> bool:
    for utility in Utility.objects.filter(pk__in=utility_ids).select_related("agent_profile"):
        with suppress(Refusal):
            return bool(profile_for(user, utility))
    return False


def draft_commit(user: User, task: Task, *, whole_branch: bool) -> Draft:
    """Draft a commit `message` for all of the task's work, or only for what is uncommitted."""
    calls = _call(user, task, COMMIT, whole_branch=whole_branch)
    subject, body = (_answer(calls, one) for one in COMMIT)
    return _draft(calls, message=f"{_line(subject) or task.title}\n\n{body}".strip())


def draft_pull_request(user: User, task: Task) -> Draft:
    """Draft a pull request's `title` and `body`, and a `branch` name if the branch was never pushed."""
    calls = _call(user, task, PULL_REQUEST[:2] if task.checkout.pushed_branch else PULL_REQUEST, whole_branch=True)
    title, body, branch = (_answer(calls, one) for one in PULL_REQUEST)
    return _draft(calls, title=_line(title), body=body, branch=slug(_line(branch)))


def _call(user: User, task: Task, utility_ids: tuple[str, ...], *, whole_branch: bool) -> dict[str, UtilityCall]:
    if not (work := work_of(task.checkout)):
        return {}
    changes = work.changes if whole_branch else between(work.folder, work.proposal.heads[0], work.proposal.tree)
    if not changes.files:
        return {}
    values = task_variables(task) | diff_variables(work, changes)

    def call(utility_id: str) -> UtilityCall:
        try:
            return call_utility(user, utility_id, values, task)
        finally:
            connection.close()

    # An enabled utility that cannot run is called too, so that the draft says why a part is missing.
    turned_on = Utility.objects.filter(pk__in=utility_ids, enabled=True).values_list("pk", flat=True)
    wanted = list(turned_on) if can_draft(user, utility_ids) else []
    with ThreadPoolExecutor(len(utility_ids)) as threads:
        return dict(zip(wanted, threads.map(call, wanted), strict=True))


def _answer(calls: dict[str, UtilityCall], utility_id: str) -> str:
    return calls[utility_id].response if utility_id in calls else ""


def _line(answer: str) -> str:
    """Return the answer's first line, without the fence or quotes that models add whatever they are told."""
    line = next((line.strip() for line in answer.splitlines() if line.strip() and not line.startswith("```")), "")
    return (line[1:-1] if len(line) > 2 and line[0] == line[-1] and line[0] in "\"'`" else line)[:200]


def _draft(calls: dict[str, UtilityCall], **values: str) -> Draft:
    worked = [call for call in calls.values() if call.success]
    by = [call.ran_with for call in worked]
    problem = next((call.error for call in calls.values() if call.error), "")
    return Draft({name: text for name, text in values.items() if text and worked}, list(dict.fromkeys(by)), problem)
