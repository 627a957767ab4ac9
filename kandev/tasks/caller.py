"""Who is calling over MCP. The identity comes from the token, never from an argument."""

from dataclasses import dataclass

from kandev.accounts.credentials import digest, user_for_token
from kandev.accounts.models import User
from kandev.core import records
from kandev.errors import Forbidden, Invalid
from kandev.sessions.models import Session
from kandev.tasks.models import Task


@dataclass(frozen=True)
class Caller:
    user: User
    session: Session | None = None  # none for an outside client

    @property
    def task(self) -> Task | None:
        return self.session.task if self.session else None

    def require_live(self) -> None:
        """Refuse if the session was stopped since its token was checked. Call it inside the transaction."""
        if self.session and not Session.objects.filter(pk=self.session.pk, epoch=self.session.epoch).exists():
            raise Forbidden("Your session was stopped, so nothing was changed.")

    def find_task(self, task_id: str) -> Task:
        if task_id != "self":
            return records.find(Task.objects.visible_to(self.user), task_id)
        if self.task is None:
            raise Invalid("“self” means the calling task, and an outside client has none. Give a task's id.")
        return self.task

    def find_own_task(self, task_id: str) -> Task:
        """Find a task that the caller may change or name as a parent: for an agent, its own task or a descendant."""
        task = self.find_task(task_id)
        if self.task and not _descends(task, self.task):
            raise Forbidden(
                f"“{task.title}” is not your task or one that descends from it, so it is out of your reach."
            )
        return task


def caller_for_token(secret: str) -> Caller | None:
    sessions = Session.objects.select_related("task__owner", "agent_profile__agent")
    if session := sessions.filter(token_digest=digest(secret), task__owner__is_active=True).first():
        return Caller(session.task.owner, session)
    user = user_for_token(secret)
    return Caller(user) if user else None


def _descends(task: Task, ancestor: Task) -> bool:
    seen: set[str] = set()
    generation = {task.pk}
    while generation and ancestor.pk not in generation:
        seen |= generation
        links = Task.objects.filter(pk__in=generation).values_list("parent_id", "creator_id")
        generation = {pk for pair in links for pk in pair if pk} - seen
    return bool(generation)
